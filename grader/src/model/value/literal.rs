//! Parses calls and values as test files write them, before their types are known.

use std::ops::Range;

use rustc_lexer::TokenKind::{
    self, CloseBrace, CloseBracket, CloseParen, Colon, Comma, Ident, OpenParen,
};
use rustc_lexer::{LiteralKind, unescape};

use super::types::IntType;
use super::{GivenTypes, Int, MAX_DEPTH, MAX_PARTS, Scope, Type};
use crate::model::error::Problem;
use crate::model::tokens::{self, Token};

type ParseResult<T> = Result<T, Problem>;

#[derive(Clone, Debug)]
pub struct Literal {
    pub span: Range<usize>,
    pub(super) form: Form,
}

#[derive(Clone, Debug)]
pub(super) enum Form {
    Bool(bool),
    /// The type is known if a suffix or a path such as `i32::MAX` fixes it.
    Int(Int, Option<Type>),
    /// A float is kept as digits, since rounding to `f32` by way of `f64` can give another value.
    Float(String, Option<Type>),
    Char(char),
    Str(String),
    List(Vec<Literal>),
    Tuple(Vec<Literal>),
    /// `{}` is parsed as a set, but stands for the empty map too.
    Set(Vec<Literal>),
    Map(Vec<(Literal, Literal)>),
    /// The variant's path is kept as it was written.
    Variant(Vec<String>, Vec<Literal>),
    Record(Vec<String>, Vec<(String, Literal)>),
}

#[derive(Debug)]
pub struct CallLiteral {
    pub function: String,
    pub function_span: Range<usize>,
    /// The type arguments, if the call spells them out as in `f::<String>(..)`.
    pub type_arguments: Option<Vec<Type>>,
    pub arguments: Vec<Literal>,
}

impl Literal {
    pub fn parse(text: &str) -> ParseResult<Self> {
        Parser::new(text).whole(Parser::literal)
    }
}

impl CallLiteral {
    pub fn parse(text: &str, given: &GivenTypes) -> ParseResult<Self> {
        Parser::new(text).whole(|parser| parser.call(given))
    }
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    next: usize,
    depth: usize,
    /// The parts are counted so that `[[0; 9999]; 9999]` is refused before it is built.
    parts: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, tokens: tokens::from(text, 0).collect(), next: 0, depth: 0, parts: 0 }
    }

    fn whole<T>(mut self, parse: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        let parsed = parse(&mut self)?;
        match self.peek() {
            None => Ok(parsed),
            Some(_) => Err(self.expected("nothing more")),
        }
    }

    fn call(&mut self, given: &GivenTypes) -> ParseResult<CallLiteral> {
        let function_span = self.here();
        let function =
            self.word().ok_or_else(|| self.expected("a call, such as `f(1, 2)`"))?.to_owned();
        let type_arguments =
            self.eat_all(&[Colon, Colon]).then(|| self.type_arguments(given)).transpose()?;
        self.require(OpenParen, "`(`")?;
        let arguments = self.rest_of_list(Vec::new(), CloseParen, Self::literal)?;
        Ok(CallLiteral { function, function_span, type_arguments, arguments })
    }

    fn type_arguments(&mut self, given: &GivenTypes) -> ParseResult<Vec<Type>> {
        // syn parses recursively, so a long type could overflow the stack.
        const MAX_TOKENS: usize = 100;
        let (first, start) = (self.next, self.here().start);
        self.require(TokenKind::Lt, "`<`")?;
        let mut open = 1;
        while open > 0 {
            match self.peek() {
                Some(TokenKind::Lt) => open += 1,
                Some(TokenKind::Gt) => open -= 1,
                Some(_) if self.next - first < MAX_TOKENS => {}
                _ => return Err(self.expected("`>`")),
            }
            self.next += 1;
        }
        let span = self.since(start);
        let inside = &self.text[span.start + 1..span.end - 1];
        let parser = syn::punctuated::Punctuated::<syn::Type, syn::Token![,]>::parse_terminated;
        let types = syn::parse::Parser::parse_str(parser, inside)
            .map_err(|_| Problem::new(span.clone(), "expected types"))?;
        let convert = |ty| {
            Type::from_syntax(ty, Scope { parameters: &[], given })
                .map_err(|problem| Problem { span: span.clone(), ..problem })
        };
        types.iter().map(convert).collect()
    }

    fn literal(&mut self) -> ParseResult<Literal> {
        if self.depth == MAX_DEPTH {
            let message = format!("a value may nest {MAX_DEPTH} deep at most");
            return Err(Problem::new(self.here(), message));
        }
        let start = self.here().start;
        self.depth += 1;
        self.parts += 1;
        let form = self.form()?;
        self.depth -= 1;
        // The signature decides what is owned, so calls such as `.to_string()` change nothing.
        while self.eat(TokenKind::Dot) {
            let converts =
                ["to_string", "to_owned", "to_vec", "into"].iter().any(|name| self.eat_word(name));
            if !converts || !self.eat_all(&[OpenParen, CloseParen]) {
                return Err(self.expected("a literal, not a computation"));
            }
        }
        Ok(Literal { span: self.since(start), form })
    }

    fn form(&mut self) -> ParseResult<Form> {
        while self.eat(TokenKind::And) {
            self.eat_word("mut");
        }
        let start = self.here().start;
        let negative = self.eat(TokenKind::Minus);
        let span = self.here();
        let form = match self.peek() {
            Some(TokenKind::Literal { kind, suffix_start }) => {
                self.next += 1;
                let (body, suffix) = self.text[span].split_at(suffix_start);
                scalar(kind, body, suffix, negative, self.since(start))?
            }
            Some(Ident) => match self.named()? {
                Form::Float(digits, ty) if negative => Form::Float(format!("-{digits}"), ty),
                _ if negative => {
                    return Err(Problem::new(self.since(start), "only a number can be negative"));
                }
                form => form,
            },
            _ if negative => return Err(self.expected("a number")),
            _ if self.eat(TokenKind::OpenBracket) => self.list()?,
            _ if self.eat(OpenParen) => self.tuple()?,
            _ if self.eat(TokenKind::OpenBrace) => self.set_or_map()?,
            _ => return Err(self.expected("a value")),
        };
        Ok(form)
    }

    fn named(&mut self) -> ParseResult<Form> {
        let start = self.here().start;
        let mut path = Vec::from_iter(self.word());
        while self.eat_all(&[Colon, Colon]) {
            path.push(self.word().ok_or_else(|| self.expected("a name"))?);
        }
        if path == ["vec"] && self.eat_all(&[TokenKind::Not, TokenKind::OpenBracket]) {
            return self.list();
        }
        let owned = || path.iter().map(|segment| (*segment).to_owned()).collect();
        let is_capitalised = path.last().is_some_and(|name| name.starts_with(char::is_uppercase));
        let mut fields = Vec::new();
        if is_capitalised && self.eat(TokenKind::OpenBrace) {
            let fields = self.rest_of_list(Vec::new(), CloseBrace, Self::field)?;
            return Ok(Form::Record(owned(), fields));
        } else if self.eat(OpenParen) {
            fields = self.rest_of_list(fields, CloseParen, Self::literal)?;
        } else if let Some(form) = constant(&path) {
            return Ok(form);
        }
        match (&path[..], fields.len()) {
            (["Box" | "Rc", "new"] | ["String", "from"], 1) => Ok(fields.remove(0).form),
            (["String", "new"], 0) => Ok(Form::Str(String::new())),
            (["Vec", "new"], 0) => Ok(Form::List(fields)),
            _ if is_capitalised => Ok(Form::Variant(owned(), fields)),
            _ => Err(Problem::new(self.since(start), "this is not a literal")
                .help("a string needs double quotes")),
        }
    }

    fn field(&mut self) -> ParseResult<(String, Literal)> {
        let name = self.word().ok_or_else(|| self.expected("a field's name"))?;
        self.require(Colon, "`:`")?;
        Ok((name.to_owned(), self.literal()?))
    }

    fn list(&mut self) -> ParseResult<Form> {
        if self.eat(CloseBracket) {
            return Ok(Form::List(Vec::new()));
        }
        let parts_before = self.parts;
        let first = self.literal()?;
        if !self.eat(TokenKind::Semi) {
            return self.rest_of_list(vec![first], CloseBracket, Self::literal).map(Form::List);
        }
        let parts_each = self.parts - parts_before;
        let length = self.literal()?;
        let Form::Int(Int::Natural(count), _) = length.form else {
            return Err(Problem::new(length.span, "expected a length"));
        };
        let count = usize::try_from(count).unwrap_or(usize::MAX);
        self.parts = self.parts.saturating_add(count.saturating_mul(parts_each));
        if self.parts > MAX_PARTS {
            let message = format!("a value may have {MAX_PARTS} parts at most");
            return Err(Problem::new(length.span, message));
        }
        self.require(CloseBracket, "`]`")?;
        Ok(Form::List(vec![first; count]))
    }

    fn tuple(&mut self) -> ParseResult<Form> {
        if self.eat(CloseParen) {
            return Ok(Form::Tuple(Vec::new()));
        }
        let first = self.literal()?;
        if self.eat(CloseParen) {
            return Ok(first.form);
        }
        self.rest_of_list(vec![first], CloseParen, Self::literal).map(Form::Tuple)
    }

    fn set_or_map(&mut self) -> ParseResult<Form> {
        if self.eat(CloseBrace) {
            return Ok(Form::Set(Vec::new()));
        }
        let first = self.literal()?;
        if !self.eat(Colon) {
            return self.rest_of_list(vec![first], CloseBrace, Self::literal).map(Form::Set);
        }
        let entry = |parser: &mut Self| {
            let key = parser.literal()?;
            parser.require(Colon, "`:`")?;
            Ok((key, parser.literal()?))
        };
        let first = (first, self.literal()?);
        self.rest_of_list(vec![first], CloseBrace, entry).map(Form::Map)
    }

    fn rest_of_list<T>(
        &mut self,
        mut items: Vec<T>,
        close: TokenKind,
        item: fn(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<Vec<T>> {
        loop {
            let separated = items.is_empty() || self.eat(Comma);
            if self.eat(close) {
                return Ok(items);
            }
            if !separated {
                return Err(self.expected(match close {
                    CloseBracket => "`,` or `]`",
                    CloseBrace => "`,` or `}`",
                    _ => "`,` or `)`",
                }));
            }
            items.push(item(self)?);
        }
    }

    fn peek(&self) -> Option<TokenKind> {
        self.tokens.get(self.next).map(|token| token.kind)
    }

    fn here(&self) -> Range<usize> {
        self.tokens.get(self.next).map_or(self.text.len()..self.text.len(), Token::span)
    }

    fn since(&self, start: usize) -> Range<usize> {
        start..self.tokens[self.next - 1].end
    }

    fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.peek() == Some(kind);
        self.next += usize::from(found);
        found
    }

    fn eat_all(&mut self, kinds: &[TokenKind]) -> bool {
        let before = self.next;
        let found = kinds.iter().all(|&kind| self.eat(kind));
        if !found {
            self.next = before;
        }
        found
    }

    fn word(&mut self) -> Option<&'a str> {
        let span = self.here();
        (self.eat(Ident) || self.eat(TokenKind::RawIdent)).then(|| &self.text[span])
    }

    fn eat_word(&mut self, word: &str) -> bool {
        &self.text[self.here()] == word && self.eat(Ident)
    }

    fn require(&mut self, kind: TokenKind, name: &str) -> ParseResult<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.expected(name)) }
    }

    fn expected(&self, what: &str) -> Problem {
        Problem::new(self.here(), format!("expected {what}"))
    }
}

fn constant(path: &[&str]) -> Option<Form> {
    let float = |digits: &str, ty| Some(Form::Float(digits.to_owned(), ty));
    match *path {
        ["true"] => Some(Form::Bool(true)),
        ["false"] => Some(Form::Bool(false)),
        [name @ ("NaN" | "inf")] => float(name, None),
        [ty, name] => match (Type::scalar(ty)?, name) {
            (Type::Int(int), "MIN") => Some(Form::Int(*int.range().start(), Some(Type::Int(int)))),
            (Type::Int(int), "MAX") => Some(Form::Int(*int.range().end(), Some(Type::Int(int)))),
            (ty @ (Type::F32 | Type::F64), "NAN") => float("NaN", Some(ty)),
            (ty @ (Type::F32 | Type::F64), "INFINITY") => float("inf", Some(ty)),
            (ty @ (Type::F32 | Type::F64), "NEG_INFINITY") => float("-inf", Some(ty)),
            _ => None,
        },
        _ => None,
    }
}

fn scalar(
    kind: LiteralKind,
    body: &str,
    suffix: &str,
    negative: bool,
    span: Range<usize>,
) -> ParseResult<Form> {
    let problem = |message: &str| Problem::new(span.clone(), message);
    let bad_escape = || problem("this has a bad escape, or the wrong number of characters");
    let suffix = match Type::scalar(suffix) {
        number @ Some(Type::Int(_) | Type::F32 | Type::F64) => number,
        _ if suffix.is_empty() => None,
        _ => return Err(problem("this has an unknown suffix")),
    };
    let inside = |before: usize, after: usize| {
        body.get(before..body.len().saturating_sub(after)).ok_or_else(bad_escape)
    };
    let byte = |byte: u8| Form::Int(Int::Natural(byte.into()), Some(Type::Int(IntType::U8)));
    match kind {
        LiteralKind::Int { .. } => {
            let number = integer(body, negative)
                .ok_or_else(|| problem("this is not an integer that Rust can hold"))?;
            Ok(Form::Int(number, suffix))
        }
        LiteralKind::Float { .. } => {
            let sign = if negative { "-" } else { "" };
            Ok(Form::Float(format!("{sign}{}", body.replace('_', "")), suffix))
        }
        _ if negative || suffix.is_some() => {
            Err(problem("only a number can have a sign or a suffix"))
        }
        LiteralKind::Char { terminated: true } => {
            unescape::unescape_char(inside(1, 1)?).map(Form::Char).map_err(|_| bad_escape())
        }
        LiteralKind::Byte { terminated: true } => {
            unescape::unescape_byte(inside(2, 1)?).map(byte).map_err(|_| bad_escape())
        }
        LiteralKind::Str { terminated: true } => {
            let mut characters = Vec::new();
            unescape::unescape_str(inside(1, 1)?, &mut |_, character| characters.push(character));
            let text: Result<String, _> = characters.into_iter().collect();
            text.map(Form::Str).map_err(|_| bad_escape())
        }
        LiteralKind::ByteStr { terminated: true } => {
            let mut bytes = Vec::new();
            let element = |value| Literal { span: span.clone(), form: byte(value) };
            unescape::unescape_byte_str(inside(2, 1)?, &mut |_, value| {
                bytes.push(value.map(element))
            });
            bytes.into_iter().collect::<Result<_, _>>().map(Form::List).map_err(|_| bad_escape())
        }
        LiteralKind::RawStr { n_hashes, terminated: true, .. } => {
            Ok(Form::Str(inside(n_hashes + 2, n_hashes + 1)?.to_owned()))
        }
        _ => Err(problem("this quotation isn't closed")),
    }
}

fn integer(body: &str, negative: bool) -> Option<Int> {
    let (radix, digits) = match body.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, body),
    };
    let magnitude = u128::from_str_radix(&digits.replace('_', ""), radix).ok()?;
    if negative {
        0i128.checked_sub_unsigned(magnitude).map(Int::from)
    } else {
        Some(Int::Natural(magnitude))
    }
}
