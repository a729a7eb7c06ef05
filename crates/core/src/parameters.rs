//! Describes the parameters of a method or a block, as `parameters` and `inspect` show them.

use alloc::{format, string::String, vec::Vec};
use balas_bytecode::{KeywordRest, UnitFlags};
use balas_vm::*;
use core::iter::repeat_n;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Required,
    Optional,
    Rest,
    RequiredKeyword,
    Keyword,
    KeywordRest,
    NoKeywords,
    Block,
}

impl Role {
    fn tag(self) -> &'static str {
        match self {
            Role::Required => "req",
            Role::Optional => "opt",
            Role::Rest => "rest",
            Role::RequiredKeyword => "keyreq",
            Role::Keyword => "key",
            Role::KeywordRest => "keyrest",
            Role::NoKeywords => "nokey",
            Role::Block => "block",
        }
    }
}

pub struct Parameters(Vec<(Role, Option<Name>)>);

impl Parameters {
    /// All that is known of a method that is not written in the program's Ruby.
    pub fn of_arity(arity: i32) -> Parameters {
        let required = repeat_n(Role::Required, if arity < 0 { !arity } else { arity } as usize);
        Parameters(required.chain((arity < 0).then_some(Role::Rest)).map(|role| (role, None)).collect())
    }

    /// Unless `strict`, as for a proc, no positional parameter is required.
    pub fn of_code(code: Code, strict: bool) -> Parameters {
        let (unit, params) = (&code.unit, &code.unit.params);
        let required = if strict { Role::Required } else { Role::Optional };
        let roles = repeat_n(required, params.required.into())
            .chain(repeat_n(Role::Optional, params.optional.into()))
            .chain(params.rest.then_some(Role::Rest))
            .chain(repeat_n(required, params.post.into()))
            .chain(params.keywords.iter().map(|key| if key.required { Role::RequiredKeyword } else { Role::Keyword }))
            .chain((params.keyword_rest == KeywordRest::Collected).then_some(Role::KeywordRest));
        let names = unit.locals.iter().map(|&name| (name != Name::EMPTY).then_some(name));
        let mut list: Vec<_> = roles.zip(names).collect();
        let keywords = params.positional()..params.positional() + params.keywords.len();
        list[keywords].sort_by_key(|&(role, _)| role != Role::RequiredKeyword);
        list.extend(code.ruby2_keywords.get().then_some((Role::KeywordRest, Some(Name::POW))));
        list.extend((params.keyword_rest == KeywordRest::Refused).then_some((Role::NoKeywords, None)));
        list.extend(params.block.map(|block| (Role::Block, Some(unit.locals[block.index() - 1]))));
        if unit.flags.contains(UnitFlags::FOR_BODY) {
            list.clear();
        }
        Parameters(list)
    }

    pub fn to_array(&self, vm: &mut Vm) -> Array {
        let array = Array::new(vm);
        for &(role, name) in &self.0 {
            let tag = vm.intern(role.tag());
            let entry = crate::identifier::list(vm, [tag].into_iter().chain(name));
            array.push(vm, entry);
        }
        array
    }

    /// Such as `a, b=..., *rest, key:, &block`.
    pub fn signature(&self, vm: &Vm) -> String {
        let forwarded = [
            (Role::Rest, Some(Name::STAR)),
            (Role::KeywordRest, Some(Name::POW)),
            (Role::Block, Some(Name::AMPERSAND)),
        ];
        let own = self.0.strip_suffix(&forwarded);
        let describe = |&(role, name): &(Role, Option<Name>)| {
            let name = name.filter(|name| ![Name::STAR, Name::POW, Name::AMPERSAND].contains(name));
            let text = name.map(|name| vm.name_text(name)).unwrap_or_default();
            match role {
                Role::Required if name.is_none() => "_".into(),
                Role::Required => text.into(),
                Role::Optional => format!("{text}=..."),
                Role::Rest => format!("*{text}"),
                Role::RequiredKeyword => format!("{text}:"),
                Role::Keyword => format!("{text}: ..."),
                Role::KeywordRest => format!("**{text}"),
                Role::NoKeywords => "**nil".into(),
                Role::Block => format!("&{text}"),
            }
        };
        own.unwrap_or(&self.0).iter().map(describe).chain(own.map(|_| "...".into())).collect::<Vec<String>>().join(", ")
    }
}
