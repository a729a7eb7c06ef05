# The part of RubyVM::AbstractSyntaxTree that CRuby has when it parses with Prism, which error_highlight uses.
class RubyVM
  module AbstractSyntaxTree
    class Node; end

    def self.of(*, **) = raise("cannot get AST for ISEQ compiled by prism")
    def self.parse(*, **) = raise(NotImplementedError, "RubyVM::AbstractSyntaxTree needs parse.y; use Prism")
    def self.parse_file(...) = parse(...)

    # Bytecode keeps lines and no columns. So the instructions on the location's line that use one name are paired, in
    # order, with the nodes that do. The answer is nil where they do not pair up.
    def self.node_id_for_backtrace_location(location)
      raise TypeError, "Thread::Backtrace::Location object expected" unless Thread::Backtrace::Location === location

      path = location.absolute_path
      kind, name, rank, count = Primitive.location_subject(location)
      return unless path && name && File.file?(path)

      require "prism"
      line = location.lineno
      nodes = Runtime.nodes_up_to(Prism.parse_file(path).value, line)
      found = nodes.select { |node| Runtime.line_of_use(node, kind, name) == line }
      return found.first.node_id if found.size == 1

      found[rank].node_id if found.size == count && nodes.none? { |node| Runtime.reorders_line?(node, line) }
    end
  end
end

module Runtime
  # The nodes that start by `line`, each after its children, which is the order they run in.
  def self.nodes_up_to(root, line)
    nodes, waiting = [], [root]
    while (node = waiting.pop)
      next if node.location.start_line > line

      nodes << node
      waiting.concat(node.compact_child_nodes)
    end
    nodes.reverse
  end

  # Whether parts of `node` that are on `line` may be compiled in another order.
  def self.reorders_line?(node, line)
    node.location.start_line == line &&
      (%i[while_node until_node case_node for_node].include?(node.type) || node.type == :unless_node && node.else_clause)
  end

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
