//! Writes a first driver. Tests can call only free functions, so the driver wraps the model
//! answer's public methods in such functions.

use std::collections::BTreeSet;
use std::fmt::Write;

use syn::{FnArg, ReceiverKind};

use crate::author::syntax::{ParsedFile, is_among, is_public, methods, names_in, trait_of};
use crate::model::value::{Commas, Container, GivenTypes, Scope, Type};

const UNIT: Type = Type::Tuple(Vec::new());

#[derive(Default)]
pub struct DriverWriter {
    code: String,
    pub signatures: Vec<String>,
    /// The methods that the driver doesn't call, as `Type::method`.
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

/// One call of a method within a sequence of calls.
struct Step<'a> {
    method: &'a Method,
    /// The owned forms of the method's parameters.
    fields: Vec<Type>,
    result: Type,
    call: String,
}

struct Parameter {
    name: String,
    ty: Type,
}

impl DriverWriter {
    /// Tests can pass the `moved` types directly. Any other type is tested by sequences of calls.
    pub fn of(
        model: &ParsedFile,
        moved: &BTreeSet<String>,
        given: &GivenTypes,
        given_functions: &[String],
        skipped: &[String],
    ) -> Self {
        let mut driver = Self::default();
        for owner in model.public_names().union(moved) {
            let is_moved = moved.contains(owner);
            let blocks =
                model.impls().filter_map(|(name, block)| (name == *owner).then_some(block));
            let (inherent, of_traits): (Vec<_>, Vec<_>) =
                blocks.partition(|it| it.trait_.is_none());
            let (mut usable, mut own_type) = (Vec::new(), None);
            for block in inherent {
                own_type = convert(&block.self_ty, block, None, given).or(own_type);
                for it in
                    methods(block).filter(|it| is_public(&it.vis) && !is_among(&it.sig, skipped))
                {
                    let is_given = is_among(&it.sig, given_functions);
                    match Method::of(it, block, given) {
                        Some(method)
                            if is_given && (is_moved || method.receiver == Receiver::Shared) => {}
                        Some(method) => usable.push(method),
                        None if is_given => {}
                        None => driver.leave_out(owner, &it.sig.ident),
                    }
                }
            }
            let ungraded = [given_functions, skipped].concat();
            for block in of_traits {
                let Some(name) = trait_of(block).filter(|name| name != "Drop") else { continue };
                for method in methods(block).filter(|it| !is_among(&it.sig, &ungraded)) {
                    own_type = own_type.or(convert(&block.self_ty, block, None, given));
                    if name == "Display" && own_type.is_some() && is_moved {
                        usable.push(Method::without_parameters(
                            "to_string",
                            Receiver::Shared,
                            Type::String,
                        ));
                    } else {
                        driver.leave_out(owner, &method.sig.ident);
                    }
                }
            }
            match own_type.filter(|_| is_moved) {
                Some(ty) => usable.iter().for_each(|it| driver.add_function(owner, &ty, it)),
                None => driver.add_sequence(model, owner, usable),
            }
        }
        driver
    }

    /// Returns the driver's source, if it has any function. Its imports come from `modules`.
    pub fn text(&self, modules: &[(String, BTreeSet<String>)]) -> Option<String> {
        let mut text = String::from("//! Calls the methods of your types, for the tests.\n\n");
        let mut used = names_in(&self.code);
        for (module, names) in modules {
            let types = names.iter().filter(|name| name.starts_with(char::is_uppercase));
            let _ = match &Vec::from_iter(types.filter(|name| used.remove(*name)))[..] {
                [] => Ok(()),
                [only] => writeln!(text, "use {module}::{only};"),
                several => writeln!(text, "use {module}::{{{}}};", Commas(several)),
            };
        }
        (!self.signatures.is_empty()).then(|| text + &self.code)
    }

    fn leave_out(&mut self, owner: &str, method: &impl std::fmt::Display) {
        self.left_out.push(format!("{owner}::{method}"));
    }

    /// Adds a function that calls one method of a type that tests can pass.
    fn add_function(&mut self, owner: &str, own_type: &Type, method: &Method) {
        let with_self = |ty: &Type| ty.with(&["Self".into()], std::slice::from_ref(own_type));
        let call = method.call(owner, |it| it.name.clone());
        let Some((result, call)) = owned_result(&with_self(&method.result), &call) else {
            return self.leave_out(owner, &method.name);
        };
        let this = match method.receiver {
            Receiver::None => None,
            Receiver::Owned => Some(format!("this: {own_type}")),
            Receiver::Shared => Some(format!("this: &{own_type}")),
            Receiver::Mutable => Some(format!("this: &mut {own_type}")),
        };
        let rest = method.parameters.iter().map(|it| format!("{}: {}", it.name, with_self(&it.ty)));
        let parameters = Vec::from_iter(this.into_iter().chain(rest));
        let result = if result == UNIT { String::new() } else { format!(" -> {result}") };
        let (prefix, name) = (snake_case(owner), &method.name);
        self.add(format!("fn {prefix}_{name}({}){result}", Commas(&parameters)), &[&call]);
    }

    fn add(&mut self, signature: String, lines: &[&str]) {
        let _ = write!(self.code, "\npub {signature} {{\n    {}\n}}\n", lines.join("\n    "));
        self.signatures.push(signature);
    }

    /// Wraps a type that tests can't pass. One driver function creates a value and applies a list
    /// of mutating calls. Each read-only method gets a function that calls it after such a list.
    fn add_sequence(&mut self, model: &ParsedFile, owner: &str, mut methods: Vec<Method>) {
        let this = Type::Param("Self".into());
        let is_passable = |ty: &Type| !ty.has(&|part| *part == this);
        let is_constructor = |method: &Method| {
            method.receiver == Receiver::None
                && method.result == this
                && method.parameters.iter().all(|it| is_passable(&it.ty))
        };
        let constructors = (0..methods.len()).filter(|&index| is_constructor(&methods[index]));
        let new = match constructors.min_by_key(|&index| methods[index].name != "new") {
            Some(index) => methods.remove(index),
            None if names_in(model.text()).contains("Default") => {
                Method::without_parameters("default", Receiver::None, this.clone())
            }
            None => return methods.iter().for_each(|method| self.leave_out(owner, &method.name)),
        };
        let (mut changes, mut reads) = (Vec::new(), Vec::new());
        for method in &methods {
            let argument = |it: &Parameter| {
                format!("{}{}", if matches!(it.ty, Type::Ref(_)) { "&" } else { "" }, it.name)
            };
            let fields: Option<Vec<_>> =
                method.parameters.iter().map(|it| field_type(&it.ty).filter(is_passable)).collect();
            let reply = owned_result(&method.result, &method.call(owner, argument));
            match fields.zip(reply.filter(|(ty, _)| is_passable(ty))) {
                Some((fields, (result, call))) if method.receiver != Receiver::None => {
                    let is_change = method.receiver == Receiver::Mutable;
                    let steps = if is_change { &mut changes } else { &mut reads };
                    steps.push(Step { method, fields, result, call });
                }
                _ => self.leave_out(owner, &method.name),
            }
        }
        let block = model.impls().find(|(name, _)| name == owner);
        let arguments = match block.map_or(0, |(_, block)| block.generics.type_params().count()) {
            0 => String::new(),
            count => format!("<{}>", Commas(&vec![Type::DEFAULT; count])),
        };
        let prefix = snake_case(owner);
        let mut parameters: Vec<_> =
            new.parameters.iter().map(|it| format!("new_{}: {}", it.name, it.ty)).collect();
        let mutable = if changes.is_empty() { "" } else { "mut " };
        let value = new.call(owner, |it| format!("new_{}", it.name));
        let mut start = vec![format!("let {mutable}this: {owner}{arguments} = {value};")];
        if !changes.is_empty() {
            self.add_changes(owner, &arguments, &changes);
            parameters.push(format!("calls: Vec<{owner}Call>"));
            let change = format!("change_{prefix}(&mut this, calls)");
            if reads.is_empty() || changes.iter().any(|step| step.result != UNIT) {
                let head = format!("fn use_{prefix}({}) -> Vec<{owner}Reply>", Commas(&parameters));
                self.add(head, &[&start[0], &change]);
            }
            start.push(change + ";");
        }
        if changes.is_empty() && reads.is_empty() && new.name != "default" {
            self.leave_out(owner, &new.name);
        }
        for Step { method, fields, result, call } in &reads {
            let own =
                method.parameters.iter().zip(fields).map(|(it, ty)| format!("{}: {ty}", it.name));
            let parameters: Vec<_> = parameters.iter().cloned().chain(own).collect();
            let lines: Vec<_> = start.iter().chain([call]).map(String::as_str).collect();
            let head = format!("fn {prefix}_{}({}) -> {result}", method.name, Commas(&parameters));
            self.add(head, &lines);
        }
    }

    /// Adds an enum of the mutating calls, an enum of their results, and a function to run them.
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
            let _ = if *result == UNIT {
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
    fn without_parameters(name: &str, receiver: Receiver, result: Type) -> Self {
        Self { name: name.into(), receiver, parameters: Vec::new(), result }
    }

    /// Returns `None` if tests can't pass or receive one of the method's types.
    fn of(method: &syn::ImplItemFn, block: &syn::ItemImpl, given: &GivenTypes) -> Option<Self> {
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
                    let name = match &*it.pat {
                        syn::Pat::Ident(name) => name.ident.to_string(),
                        _ => format!("argument{index}"),
                    };
                    parameters.push(Parameter { name, ty: convert(&it.ty)? });
                }
            }
        }
        let result = match &signature.output {
            syn::ReturnType::Default => UNIT,
            syn::ReturnType::Type(_, ty) => convert(ty)?,
        };
        // A generic method is left out, since `i32` wouldn't meet a bound such as `F: Fn(i32)`.
        let is_plain =
            signature.asyncness.is_none() && signature.generics.type_params().next().is_none();
        is_plain.then(|| Self { name: signature.ident.to_string(), receiver, parameters, result })
    }

    fn call(&self, owner: &str, argument: impl Fn(&Parameter) -> String) -> String {
        let target =
            if self.receiver == Receiver::None { format!("{owner}::") } else { "this.".into() };
        let arguments = Vec::from_iter(self.parameters.iter().map(argument));
        format!("{target}{}({})", self.name, Commas(&arguments))
    }
}

/// Converts `ty` to a type that tests can pass, with `i32` for each type parameter of `block`.
/// Within a method's `signature`, the block's own type becomes `Self`.
fn convert(
    ty: &syn::Type,
    block: &syn::ItemImpl,
    signature: Option<&syn::Signature>,
    given: &GivenTypes,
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
    let ty = Type::from_syntax(&ty, Scope { parameters: &parameters, given }).ok()?;
    let ty = ty.with(&parameters, &arguments);
    let borrows = |part: &Type| matches!(part, Type::Given(named, _) if named.lifetimes > 0);
    (given.within([ty.clone()]).is_ok() && !ty.has(&borrows)).then_some(ty)
}

fn has_reference(ty: &Type) -> bool {
    ty.has(&|part| matches!(part, Type::Ref(_) | Type::Mut(_)))
}

/// Returns the type in which the enum of calls stores an argument of type `ty`.
fn field_type(ty: &Type) -> Option<Type> {
    let field = if let Type::Ref(to) = ty { owned_form(to) } else { ty.clone() };
    (!has_reference(&field)).then_some(field)
}

fn owned_form(ty: &Type) -> Type {
    match ty {
        Type::Str => Type::String,
        Type::Slice(element) => Type::Std(Container::Vec, vec![(**element).clone()]),
        _ => ty.clone(),
    }
}

/// Returns an owned form of `ty`, and an expression that converts `value` to it. A result can't
/// borrow from a value that later calls change.
fn owned_result(ty: &Type, value: &str) -> Option<(Type, String)> {
    let each = |container: Container, of: &[Type], before: &str, after: &str| {
        let (inner, convert) = owned_result(&of[0], "it")?;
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
    let words = name.trim_start_matches("r#").split('_').map(str::chars);
    words
        .flat_map(|word| word.clone().take(1).flat_map(char::to_uppercase).chain(word.skip(1)))
        .collect()
}
