//! The arguments that each of the library's node classes takes, as fields of the parser's nodes.

use balas_vm::*;
use ruby_prism::Node;

use crate::tree::{Builder, Field};

macro_rules! nodes {
    ($($class:ident $cast:ident: $($field:ident)*;)*) => {
        $(impl Field for ruby_prism::$class<'_> {
            #[inline(never)]
            fn build(self, builder: &mut Builder) -> Result<Value> {
                let Node::$class { pointer, .. } = self.as_node() else { unreachable!("a node has its own type") };
                // SAFETY: a node's pointer is valid for as long as the node.
                let base = unsafe { &(*pointer).base };
                let fields = [$(self.$field().build(builder)?),*];
                builder.node(stringify!($class), base, &fields)
            }
        })*

        impl Field for Node<'_> {
            fn build(self, builder: &mut Builder) -> Result<Value> {
                builder.vm.check_stack()?;
                match self {
                    $(Node::$class { .. } => self.$cast().build(builder),)*
                    // SAFETY: as above.
                    Node::ErrorRecoveryNode { pointer, .. } => builder.missing(unsafe { &(*pointer).base }),
                    Node::NoBlockParameterNode { pointer, .. } => builder.missing(unsafe { &(*pointer).base }),
                }
            }
        }
    };
}

nodes! {
    AliasGlobalVariableNode as_alias_global_variable_node: new_name old_name keyword_loc;
    AliasMethodNode as_alias_method_node: new_name old_name keyword_loc;
    AlternationPatternNode as_alternation_pattern_node: left right operator_loc;
    AndNode as_and_node: left right operator_loc;
    ArgumentsNode as_arguments_node: arguments;
    ArrayNode as_array_node: elements opening_loc closing_loc;
    ArrayPatternNode as_array_pattern_node: constant requireds rest posts opening_loc closing_loc;
    AssocNode as_assoc_node: key value operator_loc;
    AssocSplatNode as_assoc_splat_node: value operator_loc;
    BackReferenceReadNode as_back_reference_read_node: name;
    BeginNode as_begin_node: begin_keyword_loc statements rescue_clause else_clause ensure_clause end_keyword_loc;
    BlockArgumentNode as_block_argument_node: expression operator_loc;
    BlockLocalVariableNode as_block_local_variable_node: name;
    BlockNode as_block_node: locals parameters body opening_loc closing_loc;
    BlockParameterNode as_block_parameter_node: name name_loc operator_loc;
    BlockParametersNode as_block_parameters_node: parameters locals opening_loc closing_loc;
    BreakNode as_break_node: arguments keyword_loc;
    CallAndWriteNode as_call_and_write_node: receiver call_operator_loc message_loc read_name write_name operator_loc
        value;
    CallNode as_call_node: receiver call_operator_loc name message_loc opening_loc arguments closing_loc equal_loc
        block;
    CallOperatorWriteNode as_call_operator_write_node: receiver call_operator_loc message_loc read_name write_name
        binary_operator binary_operator_loc value;
    CallOrWriteNode as_call_or_write_node: receiver call_operator_loc message_loc read_name write_name operator_loc
        value;
    CallTargetNode as_call_target_node: receiver call_operator_loc name message_loc;
    CapturePatternNode as_capture_pattern_node: value target operator_loc;
    CaseMatchNode as_case_match_node: predicate conditions else_clause case_keyword_loc end_keyword_loc;
    CaseNode as_case_node: predicate conditions else_clause case_keyword_loc end_keyword_loc;
    ClassNode as_class_node: locals class_keyword_loc constant_path inheritance_operator_loc superclass body
        end_keyword_loc name;
    ClassVariableAndWriteNode as_class_variable_and_write_node: name name_loc operator_loc value;
    ClassVariableOperatorWriteNode as_class_variable_operator_write_node: name name_loc binary_operator_loc value
        binary_operator;
    ClassVariableOrWriteNode as_class_variable_or_write_node: name name_loc operator_loc value;
    ClassVariableReadNode as_class_variable_read_node: name;
    ClassVariableTargetNode as_class_variable_target_node: name;
    ClassVariableWriteNode as_class_variable_write_node: name name_loc value operator_loc;
    ConstantAndWriteNode as_constant_and_write_node: name name_loc operator_loc value;
    ConstantOperatorWriteNode as_constant_operator_write_node: name name_loc binary_operator_loc value binary_operator;
    ConstantOrWriteNode as_constant_or_write_node: name name_loc operator_loc value;
    ConstantPathAndWriteNode as_constant_path_and_write_node: target operator_loc value;
    ConstantPathNode as_constant_path_node: parent name delimiter_loc name_loc;
    ConstantPathOperatorWriteNode as_constant_path_operator_write_node: target binary_operator_loc value
        binary_operator;
    ConstantPathOrWriteNode as_constant_path_or_write_node: target operator_loc value;
    ConstantPathTargetNode as_constant_path_target_node: parent name delimiter_loc name_loc;
    ConstantPathWriteNode as_constant_path_write_node: target operator_loc value;
    ConstantReadNode as_constant_read_node: name;
    ConstantTargetNode as_constant_target_node: name;
    ConstantWriteNode as_constant_write_node: name name_loc value operator_loc;
    DefNode as_def_node: name name_loc receiver parameters body locals def_keyword_loc operator_loc lparen_loc
        rparen_loc equal_loc end_keyword_loc;
    DefinedNode as_defined_node: lparen_loc value rparen_loc keyword_loc;
    ElseNode as_else_node: else_keyword_loc statements end_keyword_loc;
    EmbeddedStatementsNode as_embedded_statements_node: opening_loc statements closing_loc;
    EmbeddedVariableNode as_embedded_variable_node: operator_loc variable;
    EnsureNode as_ensure_node: ensure_keyword_loc statements end_keyword_loc;
    FalseNode as_false_node:;
    FindPatternNode as_find_pattern_node: constant left requireds right opening_loc closing_loc;
    FlipFlopNode as_flip_flop_node: left right operator_loc;
    FloatNode as_float_node: value;
    ForNode as_for_node: index collection statements for_keyword_loc in_keyword_loc do_keyword_loc end_keyword_loc;
    ForwardingArgumentsNode as_forwarding_arguments_node:;
    ForwardingParameterNode as_forwarding_parameter_node:;
    ForwardingSuperNode as_forwarding_super_node: block;
    GlobalVariableAndWriteNode as_global_variable_and_write_node: name name_loc operator_loc value;
    GlobalVariableOperatorWriteNode as_global_variable_operator_write_node: name name_loc binary_operator_loc value
        binary_operator;
    GlobalVariableOrWriteNode as_global_variable_or_write_node: name name_loc operator_loc value;
    GlobalVariableReadNode as_global_variable_read_node: name;
    GlobalVariableTargetNode as_global_variable_target_node: name;
    GlobalVariableWriteNode as_global_variable_write_node: name name_loc value operator_loc;
    HashNode as_hash_node: opening_loc elements closing_loc;
    HashPatternNode as_hash_pattern_node: constant elements rest opening_loc closing_loc;
    IfNode as_if_node: if_keyword_loc predicate then_keyword_loc statements subsequent end_keyword_loc;
    ImaginaryNode as_imaginary_node: numeric;
    ImplicitNode as_implicit_node: value;
    ImplicitRestNode as_implicit_rest_node:;
    InNode as_in_node: pattern statements in_keyword_loc then_keyword_loc;
    IndexAndWriteNode as_index_and_write_node: receiver call_operator_loc opening_loc arguments closing_loc block
        operator_loc value;
    IndexOperatorWriteNode as_index_operator_write_node: receiver call_operator_loc opening_loc arguments closing_loc
        block binary_operator binary_operator_loc value;
    IndexOrWriteNode as_index_or_write_node: receiver call_operator_loc opening_loc arguments closing_loc block
        operator_loc value;
    IndexTargetNode as_index_target_node: receiver opening_loc arguments closing_loc block;
    InstanceVariableAndWriteNode as_instance_variable_and_write_node: name name_loc operator_loc value;
    InstanceVariableOperatorWriteNode as_instance_variable_operator_write_node: name name_loc binary_operator_loc value
        binary_operator;
    InstanceVariableOrWriteNode as_instance_variable_or_write_node: name name_loc operator_loc value;
    InstanceVariableReadNode as_instance_variable_read_node: name;
    InstanceVariableTargetNode as_instance_variable_target_node: name;
    InstanceVariableWriteNode as_instance_variable_write_node: name name_loc value operator_loc;
    IntegerNode as_integer_node: value;
    InterpolatedMatchLastLineNode as_interpolated_match_last_line_node: opening_loc parts closing_loc;
    InterpolatedRegularExpressionNode as_interpolated_regular_expression_node: opening_loc parts closing_loc;
    InterpolatedStringNode as_interpolated_string_node: opening_loc parts closing_loc;
    InterpolatedSymbolNode as_interpolated_symbol_node: opening_loc parts closing_loc;
    InterpolatedXStringNode as_interpolated_x_string_node: opening_loc parts closing_loc;
    ItLocalVariableReadNode as_it_local_variable_read_node:;
    ItParametersNode as_it_parameters_node:;
    KeywordHashNode as_keyword_hash_node: elements;
    KeywordRestParameterNode as_keyword_rest_parameter_node: name name_loc operator_loc;
    LambdaNode as_lambda_node: locals operator_loc opening_loc closing_loc parameters body;
    LocalVariableAndWriteNode as_local_variable_and_write_node: name_loc operator_loc value name depth;
    LocalVariableOperatorWriteNode as_local_variable_operator_write_node: name_loc binary_operator_loc value name
        binary_operator depth;
    LocalVariableOrWriteNode as_local_variable_or_write_node: name_loc operator_loc value name depth;
    LocalVariableReadNode as_local_variable_read_node: name depth;
    LocalVariableTargetNode as_local_variable_target_node: name depth;
    LocalVariableWriteNode as_local_variable_write_node: name depth name_loc value operator_loc;
    MatchLastLineNode as_match_last_line_node: opening_loc content_loc closing_loc unescaped;
    MatchPredicateNode as_match_predicate_node: value pattern keyword_loc;
    MatchRequiredNode as_match_required_node: value pattern operator_loc;
    MatchWriteNode as_match_write_node: call targets;
    ModuleNode as_module_node: locals module_keyword_loc constant_path body end_keyword_loc name;
    MultiTargetNode as_multi_target_node: lefts rest rights lparen_loc rparen_loc;
    MultiWriteNode as_multi_write_node: lefts rest rights lparen_loc rparen_loc operator_loc value;
    NextNode as_next_node: arguments keyword_loc;
    NilNode as_nil_node:;
    NoKeywordsParameterNode as_no_keywords_parameter_node: operator_loc keyword_loc;
    NumberedParametersNode as_numbered_parameters_node: maximum;
    NumberedReferenceReadNode as_numbered_reference_read_node: number;
    OptionalKeywordParameterNode as_optional_keyword_parameter_node: name name_loc value;
    OptionalParameterNode as_optional_parameter_node: name name_loc operator_loc value;
    OrNode as_or_node: left right operator_loc;
    ParametersNode as_parameters_node: requireds optionals rest posts keywords keyword_rest block;
    ParenthesesNode as_parentheses_node: body opening_loc closing_loc;
    PinnedExpressionNode as_pinned_expression_node: expression operator_loc lparen_loc rparen_loc;
    PinnedVariableNode as_pinned_variable_node: variable operator_loc;
    PostExecutionNode as_post_execution_node: statements keyword_loc opening_loc closing_loc;
    PreExecutionNode as_pre_execution_node: statements keyword_loc opening_loc closing_loc;
    ProgramNode as_program_node: locals statements;
    RangeNode as_range_node: left right operator_loc;
    RationalNode as_rational_node: numerator denominator;
    RedoNode as_redo_node:;
    RegularExpressionNode as_regular_expression_node: opening_loc content_loc closing_loc unescaped;
    RequiredKeywordParameterNode as_required_keyword_parameter_node: name name_loc;
    RequiredParameterNode as_required_parameter_node: name;
    RescueModifierNode as_rescue_modifier_node: expression keyword_loc rescue_expression;
    RescueNode as_rescue_node: keyword_loc exceptions operator_loc reference then_keyword_loc statements subsequent;
    RestParameterNode as_rest_parameter_node: name name_loc operator_loc;
    RetryNode as_retry_node:;
    ReturnNode as_return_node: keyword_loc arguments;
    SelfNode as_self_node:;
    ShareableConstantNode as_shareable_constant_node: write;
    SingletonClassNode as_singleton_class_node: locals class_keyword_loc operator_loc expression body end_keyword_loc;
    SourceEncodingNode as_source_encoding_node:;
    SourceFileNode as_source_file_node: filepath;
    SourceLineNode as_source_line_node:;
    SplatNode as_splat_node: operator_loc expression;
    StatementsNode as_statements_node: body;
    StringNode as_string_node: opening_loc content_loc closing_loc unescaped;
    SuperNode as_super_node: keyword_loc lparen_loc arguments rparen_loc block;
    SymbolNode as_symbol_node: opening_loc content_loc closing_loc unescaped;
    TrueNode as_true_node:;
    UndefNode as_undef_node: names keyword_loc;
    UnlessNode as_unless_node: unless_keyword_loc predicate then_keyword_loc statements else_clause end_keyword_loc;
    UntilNode as_until_node: until_keyword_loc do_keyword_loc end_keyword_loc predicate statements;
    WhenNode as_when_node: when_keyword_loc conditions then_keyword_loc statements;
    WhileNode as_while_node: while_keyword_loc do_keyword_loc end_keyword_loc predicate statements;
    XStringNode as_x_string_node: opening_loc content_loc closing_loc unescaped;
    YieldNode as_yield_node: keyword_loc lparen_loc arguments rparen_loc;
}
