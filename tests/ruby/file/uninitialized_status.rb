# It can be inspected, as error messages need.
p File::Stat.allocate
