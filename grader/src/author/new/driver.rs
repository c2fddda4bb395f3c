//! A first driver for the model answer's public methods.

use std::collections::BTreeSet;
use std::fmt::Write;

use syn::{FnArg, ReceiverKind, Visibility};

use super::model::{Model, definition, methods, names_in, trait_of};
use crate::model::value::{Commas, Container, Given, Scope, Type};

#[derive(Default)]
pub struct Driver {
    code: String,
    pub signatures: Vec<String>,
    /// The methods that it doesn't call, as `Type::method`.
    pub left_out: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Receiver {
    None,
    Owned,
    Shared,
    Mutable,
}

struct Method {
    name: String,
    receiver: Receiver,
    parameters: Vec<Parameter>,
    result: Type,
}

/// A call of a method in a sequence.
struct Step<'a> {
    method: &'a Method,
    /// The owned forms of its parameters.
    fields: Vec<Type>,
    result: Type,
    call: String,
}

struct Parameter {
    name: String,
    ty: Type,
}

impl Driver {
    /// Tests can pass the types that are `moved`. Any other is tested by sequences of calls.
    pub fn of(
        model: &Model,
        moved: &BTreeSet<String>,
        given: &Given,
        given_functions: &[String],
        skipped: &[String],
    ) -> Self {
        let mut driver = Self::default();
        let public = model.items.iter().filter_map(definition).filter(|(_, is_public)| *is_public);
        for owner in BTreeSet::from_iter(public.map(|(name, _)| name).chain(moved.iter().cloned()))
        {
            let (mut usable, mut own_type) = (Vec::new(), None);
            for (_, block) in
                model.impls().filter(|(name, block)| *name == owner && block.trait_.is_none())
            {
                own_type = convert(&block.self_ty, block, None, given).or(own_type);
                for method in methods(block).filter(|it| matches!(it.vis, Visibility::Public(_))) {
                    match Method::of(method, block, given) {
                        _ if skipped.iter().any(|name| method.sig.ident == name) => {}
                        Some(method)
                            if given_functions.contains(&method.name)
                                && (moved.contains(&owner)
                                    || method.receiver == Receiver::Shared) => {}
                        None if given_functions.iter().any(|name| method.sig.ident == name) => {}
                        Some(method) => usable.push(method),
                        None => driver.left_out.push(format!("{owner}::{}", method.sig.ident)),
                    }
                }
            }
            for (_, block) in model.impls().filter(|(name, _)| *name == owner) {
                let Some(name) = trait_of(block).filter(|name| name != "Drop") else { continue };
                let is_graded = |it: &&syn::ImplItemFn| {
                    !given_functions.iter().chain(skipped).any(|name| it.sig.ident == name)
                };
                for method in methods(block).filter(is_graded) {
                    own_type = own_type.or(convert(&block.self_ty, block, None, given));
                    if name == "Display" && own_type.is_some() && moved.contains(&owner) {
                        usable.push(Method {
                            name: "to_string".into(),
                            receiver: Receiver::Shared,
                            parameters: Vec::new(),
                            result: Type::String,
                        });
                    } else {
                        driver.left_out.push(format!("{owner}::{}", method.sig.ident));
                    }
                }
            }
            match own_type.filter(|_| moved.contains(&owner)) {
                Some(ty) => {
                    usable.iter().for_each(|method| driver.add_function(&owner, &ty, method))
                }
                None => driver.add_sequence(model, &owner, usable),
            }
        }
        driver
    }

    /// `None` if it has no function. `modules` are those whose names it may need.
    pub fn text(&self, modules: &[(String, BTreeSet<String>)]) -> Option<String> {
        let mut text = String::from("//! Calls the methods of your types, for the tests.\n\n");
        let mut used = names_in(&self.code);
        for (module, names) in modules {
            let names: Vec<_> = names
                .iter()
                .filter(|name| name.starts_with(char::is_uppercase) && used.remove(*name))
                .collect();
            let _ = match &names[..] {
                [] => Ok(()),
                [only] => writeln!(text, "use {module}::{only};"),
                several => writeln!(text, "use {module}::{{{}}};", Commas(several)),
            };
        }
        (!self.signatures.is_empty()).then(|| text + &self.code)
    }

    fn add_function(&mut self, owner: &str, own_type: &Type, method: &Method) {
        let with_self = |ty: &Type| ty.with(&["Self".into()], std::slice::from_ref(own_type));
        let Some((result, call)) =
            owning(&with_self(&method.result), &method.call(owner, |it| it.name.clone()))
        else {
            return self.left_out.push(format!("{owner}::{}", method.name));
        };
        let this = match method.receiver {
            Receiver::None => None,
            Receiver::Owned => Some(format!("this: {own_type}")),
            Receiver::Shared => Some(format!("this: &{own_type}")),
            Receiver::Mutable => Some(format!("this: &mut {own_type}")),
        };
        let parameters: Vec<_> = this
            .into_iter()
            .chain(method.parameters.iter().map(|it| format!("{}: {}", it.name, with_self(&it.ty))))
            .collect();
        let result =
            if result == Type::Tuple(Vec::new()) { String::new() } else { format!(" -> {result}") };
        self.add(
            format!("fn {}_{}({}){result}", snake_case(owner), method.name, Commas(&parameters)),
            &[&call],
        );
    }

    fn add(&mut self, signature: String, lines: &[&str]) {
        let _ = write!(self.code, "\npub {signature} {{\n    {}\n}}\n", lines.join("\n    "));
        self.signatures.push(signature);
    }

    /// A function for the methods that change it, and one for each that looks at it after those.
    fn add_sequence(&mut self, model: &Model, owner: &str, mut methods: Vec<Method>) {
        let this = Type::Param("Self".into());
        let is_passable = |ty: &Type| !ty.has(&|part| *part == this);
        let makes_one = |method: &Method| {
            method.receiver == Receiver::None
                && method.result == this
                && method.parameters.iter().all(|it| is_passable(&it.ty))
        };
        let new = (0..methods.len())
            .filter(|&index| makes_one(&methods[index]))
            .min_by_key(|&index| methods[index].name != "new");
        let new = new.map(|index| methods.remove(index)).or_else(|| {
            let default = Method {
                name: "default".into(),
                receiver: Receiver::None,
                parameters: Vec::new(),
                result: this.clone(),
            };
            names_in(model.text()).contains("Default").then_some(default)
        });
        let Some(new) = new else {
            return self
                .left_out
                .extend(methods.iter().map(|method| format!("{owner}::{}", method.name)));
        };
        let (mut changes, mut looks) = (Vec::new(), Vec::new());
        for method in &methods {
            let argument = |it: &Parameter| {
                format!("{}{}", if matches!(it.ty, Type::Ref(_)) { "&" } else { "" }, it.name)
            };
            let fields: Option<Vec<_>> =
                method.parameters.iter().map(|it| held(&it.ty).filter(is_passable)).collect();
            let reply = owning(&method.result, &method.call(owner, argument))
                .filter(|(ty, _)| is_passable(ty));
            match (fields, reply, method.receiver) {
                (Some(fields), Some((result, call)), Receiver::Mutable) => {
                    changes.push(Step { method, fields, result, call })
                }
                (Some(fields), Some((result, call)), Receiver::Shared | Receiver::Owned) => {
                    looks.push(Step { method, fields, result, call })
                }
                _ => self.left_out.push(format!("{owner}::{}", method.name)),
            }
        }
        let arguments = model
            .impls()
            .find(|(name, _)| name == owner)
            .map_or(0, |(_, block)| block.generics.type_params().count());
        let (prefix, arguments) = (
            snake_case(owner),
            if arguments == 0 {
                String::new()
            } else {
                format!("<{}>", Commas(&vec![Type::DEFAULT; arguments]))
            },
        );
        let mut parameters: Vec<_> =
            new.parameters.iter().map(|it| format!("new_{}: {}", it.name, it.ty)).collect();
        let mutable = if changes.is_empty() { "" } else { "mut " };
        let mut start = vec![format!(
            "let {mutable}this: {owner}{arguments} = {};",
            new.call(owner, |it| format!("new_{}", it.name))
        )];
        if !changes.is_empty() {
            self.add_changes(owner, &arguments, &changes);
            parameters.push(format!("calls: Vec<{owner}Call>"));
            let change = format!("change_{prefix}(&mut this, calls)");
            if looks.is_empty() || changes.iter().any(|step| step.result != Type::Tuple(Vec::new()))
            {
                self.add(
                    format!("fn use_{prefix}({}) -> Vec<{owner}Reply>", Commas(&parameters)),
                    &[&start[0], &change],
                );
            }
            start.push(change + ";");
        }
        if changes.is_empty() && looks.is_empty() && new.name != "default" {
            self.left_out.push(format!("{owner}::{}", new.name));
        }
        for Step { method, fields, result, call } in &looks {
            let own =
                method.parameters.iter().zip(fields).map(|(it, ty)| format!("{}: {ty}", it.name));
            let parameters: Vec<_> = parameters.iter().cloned().chain(own).collect();
            let lines: Vec<_> = start.iter().chain([call]).map(String::as_str).collect();
            self.add(
                format!("fn {prefix}_{}({}) -> {result}", method.name, Commas(&parameters)),
                &lines,
            );
        }
    }

    fn add_changes(&mut self, owner: &str, arguments: &str, changes: &[Step]) {
        let (mut calls, mut replies, mut arms) = (String::new(), String::new(), String::new());
        for Step { method, fields, result, call } in changes {
            let variant = camel_case(&method.name);
            let bracketed =
                |parts: String| if parts.is_empty() { parts } else { format!("({parts})") };
            let names = Vec::from_iter(method.parameters.iter().map(|it| &it.name));
            let _ = writeln!(calls, "    {variant}{},", bracketed(Commas(fields).to_string()));
            let pattern =
                format!("{owner}Call::{variant}{}", bracketed(Commas(&names).to_string()));
            let _ = if *result == Type::Tuple(Vec::new()) {
                let _ = writeln!(replies, "    {variant},");
                writeln!(
                    arms,
                    "        {pattern} => {{\n            {call};\n            {owner}Reply::{variant}\n        }}"
                )
            } else {
                let _ = writeln!(replies, "    {variant}({result}),");
                writeln!(arms, "        {pattern} => {owner}Reply::{variant}({call}),")
            };
        }
        let _ = write!(
            self.code,
            "\npub enum {owner}Call {{\n{calls}}}\n\npub enum {owner}Reply {{\n{replies}}}\n\n\
             fn change_{}(this: &mut {owner}{arguments}, calls: Vec<{owner}Call>) -> Vec<{owner}Reply> {{\n    \
             let reply = |call| match call {{\n{arms}    }};\n    calls.into_iter().map(reply).collect()\n}}\n",
            snake_case(owner),
        );
    }
}

impl Method {
    /// `None` if tests can't pass or receive one of its types.
    fn of(method: &syn::ImplItemFn, block: &syn::ItemImpl, given: &Given) -> Option<Self> {
        let (signature, mut receiver, mut parameters) = (&method.sig, Receiver::None, Vec::new());
        let convert = |ty: &syn::Type| convert(ty, block, Some(signature), given);
        for (index, input) in signature.inputs.iter().enumerate() {
            match input {
                FnArg::Receiver(it) => {
                    receiver = match &it.kind {
                        ReceiverKind::Reference(_, _, Some(_)) => Receiver::Mutable,
                        ReceiverKind::Reference(..) => Receiver::Shared,
                        ReceiverKind::Value => Receiver::Owned,
                        _ => return None,
                    }
                }
                FnArg::Typed(it) => {
                    let name = if let syn::Pat::Ident(name) = &*it.pat {
                        name.ident.to_string()
                    } else {
                        format!("argument{index}")
                    };
                    parameters.push(Parameter { name, ty: convert(&it.ty)? });
                }
            }
        }
        let result = match &signature.output {
            syn::ReturnType::Default => Type::Tuple(Vec::new()),
            syn::ReturnType::Type(_, ty) => convert(ty)?,
        };
        // With bounds such as `F: Fn(i32)`, `i32` wouldn't do for a type parameter.
        let is_plain =
            signature.asyncness.is_none() && signature.generics.type_params().next().is_none();
        is_plain.then(|| Self { name: signature.ident.to_string(), receiver, parameters, result })
    }

    fn call(&self, owner: &str, argument: impl Fn(&Parameter) -> String) -> String {
        let target =
            if self.receiver == Receiver::None { format!("{owner}::") } else { "this.".into() };
        format!(
            "{target}{}({})",
            self.name,
            Commas(&Vec::from_iter(self.parameters.iter().map(argument)))
        )
    }
}

/// With `i32` for each type parameter of `block`. Within a `signature`, its own type is `Self`.
fn convert(
    ty: &syn::Type,
    block: &syn::ItemImpl,
    signature: Option<&syn::Signature>,
    given: &Given,
) -> Option<Type> {
    let mut parameters: Vec<_> =
        block.generics.type_params().map(|it| it.ident.to_string()).collect();
    let mut arguments = vec![Type::DEFAULT; parameters.len()];
    let mut ty = ty.clone();
    if signature.is_some() {
        let words = |ty: &syn::Type| quote::ToTokens::to_token_stream(ty).to_string();
        if words(&ty) == words(&block.self_ty) {
            ty = syn::parse_quote!(Self);
        }
        parameters.push("Self".into());
        arguments.push(Type::Param("Self".into()));
    }
    let ty = Type::from_syntax(&ty, Scope { parameters: &parameters, given })
        .ok()?
        .with(&parameters, &arguments);
    let borrows = |part: &Type| matches!(part, Type::Given(named, _) if named.lifetimes > 0);
    (given.within([ty.clone()]).is_ok() && !ty.has(&borrows)).then_some(ty)
}

fn has_reference(ty: &Type) -> bool {
    ty.has(&|part| matches!(part, Type::Ref(_) | Type::Mut(_)))
}

/// What a variant holds for a parameter of type `ty`.
fn held(ty: &Type) -> Option<Type> {
    let held = match ty {
        Type::Ref(to) => owned_form(to),
        _ => ty.clone(),
    };
    (!has_reference(&held)).then_some(held)
}

fn owned_form(ty: &Type) -> Type {
    match ty {
        Type::Str => Type::String,
        Type::Slice(element) => Type::Std(Container::Vec, vec![(**element).clone()]),
        _ => ty.clone(),
    }
}

/// A result can't borrow from a value that later calls change. This gives a type and an expression that own it.
fn owning(ty: &Type, value: &str) -> Option<(Type, String)> {
    let each = |container: Container, of: &[Type], before: &str, after: &str| {
        let (inner, convert) = owning(&of[0], "it")?;
        let ty = Type::Std(container, [&[inner], &of[1..]].concat());
        (!has_reference(&ty)).then(|| (ty, format!("{value}{before}.map(|it| {convert}){after}")))
    };
    match ty {
        _ if !has_reference(ty) => Some((ty.clone(), value.into())),
        Type::Ref(to) | Type::Mut(to) if !has_reference(to) => {
            Some((owned_form(to), format!("{value}.to_owned()")))
        }
        Type::Std(container @ (Container::Option | Container::Result), of) => {
            each(*container, of, "", "")
        }
        Type::Std(Container::Vec, of) => each(Container::Vec, of, ".into_iter()", ".collect()"),
        _ => None,
    }
}

fn snake_case(name: &str) -> String {
    let gap = |(index, letter): (usize, char)| {
        (index > 0 && letter.is_uppercase()).then_some('_').into_iter().chain(letter.to_lowercase())
    };
    name.chars().enumerate().flat_map(gap).collect()
}

fn camel_case(name: &str) -> String {
    let capitalised = |word: &str| {
        word.chars()
            .take(1)
            .flat_map(char::to_uppercase)
            .chain(word.chars().skip(1))
            .collect::<String>()
    };
    name.trim_start_matches("r#").split('_').map(capitalised).collect()
}
