//! Puts a call's arguments in the registers after its window, and describes them in a call site.

use crate::{
    Compiler, Want,
    collection::{CHUNK, is_splat, plain_chunk},
    expression::is_inert,
    scope::Variable,
};
use balas_bytecode::*;
use ruby_prism::{ArgumentsNode, KeywordHashNode, Node};

/// The arguments of one call, as written.
pub struct Arguments<'pr> {
    pub positional: Vec<Node<'pr>>,
    keywords: Option<KeywordHashNode<'pr>>,
    block: Option<Node<'pr>>,
}

impl<'pr> Arguments<'pr> {
    pub fn new(arguments: Option<ArgumentsNode<'pr>>, block: Option<Node<'pr>>) -> Self {
        let mut positional = listed(arguments);
        let keywords = positional.last().and_then(Node::as_keyword_hash_node);
        positional.truncate(positional.len() - usize::from(keywords.is_some()));
        Arguments { positional, keywords, block }
    }

    /// The arguments, if there are only single positional ones.
    pub fn plain(&self) -> Option<&[Node<'pr>]> {
        let plain = self.keywords.is_none() && self.block.is_none() && !self.positional.iter().any(is_splat);
        plain.then_some(&self.positional)
    }

    pub fn are_inert(&self) -> bool {
        self.positional.iter().all(is_inert) && self.keywords_are_inert() && self.block_is_inert()
    }

    fn keywords_are_inert(&self) -> bool {
        self.keywords.iter().flat_map(|hash| hash.elements().iter()).all(|element| {
            cases!(element {
                as_assoc_node(pair) => is_inert(&pair.key()) && is_inert(&pair.value()),
                as_assoc_splat_node(splat) => splat.value().is_none_or(|value| is_inert(&value)),
                _ => false,
            })
        })
    }

    fn block_is_inert(&self) -> bool {
        let passed = self.block.as_ref().and_then(Node::as_block_argument_node);
        passed.and_then(|passed| passed.expression()).is_none_or(|expression| is_inert(&expression))
    }
}

/// The nodes of an argument list, which may be left out.
pub fn listed(arguments: Option<ArgumentsNode>) -> Vec<Node> {
    arguments.map_or_else(Vec::new, |list| list.arguments().iter().collect())
}

pub fn plain_site(name: Name, style: CallStyle, positional: usize) -> CallSite {
    let positional = positional as u16;
    CallSite { name, style, positional, splat: false, keywords: SiteKeywords::None, block: SiteBlock::None }
}

impl<'pr> Compiler<'_, 'pr> {
    /// Evaluates `arguments` into new temporaries.
    pub fn push_arguments(&mut self, name: Name, style: CallStyle, arguments: &Arguments<'pr>) -> CallSite {
        let leading = plain_chunk(&arguments.positional);
        let (head, tail) = arguments.positional.split_at(leading);
        let mut site = plain_site(name, style, leading);
        self.push_all(head);
        if !tail.is_empty() {
            site.splat = true;
            let dst = self.temporary();
            let mark = self.mark();
            match tail {
                // Whatever is evaluated later could change the array, which then needs copying.
                [splat] if is_splat(splat) && arguments.keywords_are_inert() && arguments.block_is_inert() => {
                    let src = self.splatted(splat);
                    self.emit(Insn::Splat { dst, src });
                }
                _ => self.array(tail, Want::Into(dst)),
            }
            self.release(mark);
        }
        if let Some(keywords) = &arguments.keywords {
            site.keywords = self.push_keywords(keywords, arguments.block_is_inert());
        }
        if let Some(block) = &arguments.block {
            site.block = self.push_block(block);
        } else if let Some(Node::ForwardingArgumentsNode { .. }) = arguments.positional.last() {
            site.block = self.push_anonymous_block();
        }
        site
    }

    fn push_keywords(&mut self, keywords: &KeywordHashNode<'pr>, block_is_inert: bool) -> SiteKeywords {
        let elements = keywords.elements();
        if let Some(names) = self.keyword_names(keywords) {
            for pair in elements.iter().filter_map(|element| element.as_assoc_node()) {
                self.push(&pair.value());
            }
            return SiteKeywords::Named(names.into());
        }
        let dst = self.temporary();
        let mark = self.mark();
        match elements.first().and_then(|first| first.as_assoc_splat_node()) {
            Some(splat) if elements.len() == 1 && block_is_inert => {
                let src = self.double_splatted(&splat);
                match splat.value() {
                    Some(_) => self.runtime("keyword_splat", &[src.into()], Want::Into(dst)),
                    None => self.copy(dst, src),
                }
            }
            _ => self.hash(&elements, Want::Into(dst)),
        }
        self.release(mark);
        SiteKeywords::Splat
    }

    /// The keys, if they are distinct symbols.
    fn keyword_names(&mut self, keywords: &KeywordHashNode<'pr>) -> Option<Vec<Name>> {
        let mut names = Vec::new();
        for element in &keywords.elements() {
            let name = self.symbol_name(&element.as_assoc_node()?.key().as_symbol_node()?);
            if names.contains(&name) || names.len() == CHUNK {
                return None;
            }
            names.push(name);
        }
        Some(names)
    }

    pub fn push_block(&mut self, block: &Node<'pr>) -> SiteBlock {
        if let Some(literal) = block.as_block_node() {
            return SiteBlock::Literal(self.block(&literal));
        }
        let Some(expression) = block.as_block_argument_node().and_then(|passed| passed.expression()) else {
            return self.push_anonymous_block();
        };
        let dst = self.temporary();
        let src = self.operand(&expression, true, Want::Into(dst));
        self.emit(Insn::ToBlock { dst, src });
        SiteBlock::Passed
    }

    fn push_anonymous_block(&mut self) -> SiteBlock {
        let variable = self.variable(Name::AMPERSAND, 0);
        self.push_variable(variable);
        SiteBlock::Passed
    }

    fn push_variable(&mut self, variable: Variable) -> Reg {
        let dst = self.temporary();
        self.read(variable, Want::Into(dst));
        dst
    }

    /// Passes on the current values of the method's parameters, for a bare `super`.
    pub fn push_own_parameters(&mut self) -> CallSite {
        let (depth, home) = self.home();
        let params = if home.kind == UnitKind::Method { home.params.clone() } else { Params::default() };
        let mut parameters = (1..).map(|index| Variable { depth, reg: Reg(index) });
        let mut push = |this: &mut Self, count: usize| {
            let first = this.next_temporary();
            parameters.by_ref().take(count).for_each(|parameter| _ = this.push_variable(parameter));
            this.temporaries_from(first)
        };

        let leading = usize::from(params.required + params.optional + if params.rest { 0 } else { params.post });
        let mut site = plain_site(Name::EMPTY, CallStyle::Bare, leading);
        push(self, leading);
        if params.rest {
            site.splat = true;
            let array = self.temporary();
            let mark = self.mark();
            let src = push(self, 1).first;
            if params.post == 0 {
                self.emit(Insn::Splat { dst: array, src });
            } else {
                let items = push(self, params.post.into());
                self.emit(Insn::NewArray { dst: array, items: Span { first: array, count: 0 } });
                self.emit(Insn::AppendSplat { array, src });
                self.emit(Insn::Append { array, items });
            }
            self.release(mark);
        }

        if params.keyword_rest == KeywordRest::Collected {
            site.keywords = SiteKeywords::Splat;
            let hash = self.temporary();
            let mark = self.mark();
            for keyword in &params.keywords {
                let key = self.temporary();
                self.symbol(keyword.name, Want::Into(key));
                push(self, 1);
            }
            let pairs = self.temporaries_from(hash.plus(1));
            let rest = push(self, 1).first;
            if pairs.count == 0 {
                self.runtime("keyword_splat", &[rest.into()], Want::Into(hash));
            } else {
                self.emit(Insn::NewHash { dst: hash, pairs: Span { first: hash, count: 0 } });
                self.emit(Insn::NewHash { dst: pairs.first, pairs });
                for more in [rest, pairs.first] {
                    self.runtime("merge_hash", &[hash.into(), more.into()], Want::Nothing);
                }
            }
            self.release(mark);
        } else if !params.keywords.is_empty() {
            push(self, params.keywords.len());
            site.keywords = SiteKeywords::Named(params.keywords.iter().map(|keyword| keyword.name).collect());
        }
        site
    }
}
