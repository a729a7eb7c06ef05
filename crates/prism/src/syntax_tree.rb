# The part of RubyVM::AbstractSyntaxTree that CRuby has when it parses with Prism, which error_highlight uses.
class RubyVM
  module AbstractSyntaxTree
    class Node; end

    def self.of(*, **) = raise("cannot get AST for ISEQ compiled by prism")
    def self.parse(*, **) = raise(NotImplementedError, "RubyVM::AbstractSyntaxTree needs parse.y; use Prism")
    def self.parse_file(...) = parse(...)

    # Bytecode keeps lines and no columns. So this is the one node on the location's line that uses the name that
    # its instruction uses, and nil where there are several.
    def self.node_id_for_backtrace_location(location)
      raise TypeError, "Thread::Backtrace::Location object expected" unless Thread::Backtrace::Location === location

      path = location.absolute_path
      kind, name = Primitive.location_subject(location)
      return unless path && name && File.file?(path)

      Runtime::LOADER.require("prism")
      nodes = [Prism.parse_file(path).value]
      nodes.each { |node| nodes.concat(node.compact_child_nodes) if node.location.start_line <= location.lineno }
      found = nodes.select { |node| Runtime.line_of_use(node, kind, name) == location.lineno }
      found.first.node_id if found.size == 1
    end
  end
end

module Runtime
  # The line on which `node` does what an instruction of this kind and name does.
  def self.line_of_use(node, kind, name)
    case [kind, node.type]
    in [:call, :call_node] then (node.message_loc || node.location).start_line if node.name == name
    in [:call, :call_operator_write_node | :index_operator_write_node | :local_variable_operator_write_node |
               :instance_variable_operator_write_node]
      node.binary_operator_loc.start_line if node.binary_operator == name
    in [:constant, :constant_read_node | :constant_path_node] then node.location.end_line if node.name == name
    in [:definition, :def_node] then node.location.start_line if node.name == name
    else nil
    end
  end
end
