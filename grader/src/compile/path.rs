//! Converts the paths that the compiler prints to the form in which rules are written.

/// Turns `core::slice::<impl [T]>::contains` into `std::slice::contains`, and `<Iter<T> as
/// std::iter::Iterator>::map::<U>` into `std::iter::Iterator::map`.
pub fn plain(path: &str) -> Vec<String> {
    let mut plain: Vec<String> = Vec::new();
    for segment in split_outside_brackets(path, "::") {
        match segment.strip_prefix('<').and_then(|inner| inner.strip_suffix('>')) {
            Some(inner) if plain.is_empty() => {
                plain = self::plain(split_outside_brackets(inner, " as ").pop().unwrap_or(inner))
            }
            Some(inner) => {
                // A built-in type's method is named after the type, not a module such as `num`.
                let ty = inner
                    .strip_prefix("impl ")
                    .map(|ty| ty.trim_start_matches(['&', '(']).trim_start_matches("dyn "));
                match ty.filter(|ty| ty.chars().all(char::is_alphanumeric)) {
                    Some(ty) if is_std(&plain) => plain = vec!["std".into(), ty.into()],
                    _ => {}
                }
            }
            None => plain.push(
                segment.split('<').next().unwrap_or(segment).trim_start_matches("r#").to_owned(),
            ),
        }
    }
    if is_std(&plain) {
        plain[0] = "std".into();
    }
    plain
}

pub fn is_std(path: &[String]) -> bool {
    path.first().is_some_and(|root| ["std", "core", "alloc"].contains(&root.as_str()))
}

/// Returns `Type` for a path such as `<Type<T> as Trait>::method`.
pub fn implementor(path: &str) -> Option<&str> {
    let inner = split_outside_brackets(path, "::").first()?.strip_prefix('<')?.strip_suffix('>')?;
    split_outside_brackets(inner, " as ").first()?.split('<').next()
}

/// Returns every path into `std` that `text` has, including those in type arguments.
pub fn std_paths_in(text: &str) -> impl Iterator<Item = Vec<String>> {
    let paths = text
        .split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':')
        .filter(|word| word.contains("::"));
    paths.map(|path| plain(path.trim_matches(':'))).filter(|path| is_std(path))
}

pub fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (bytes, mut parts, mut start, mut depth) = (text.as_bytes(), Vec::new(), 0, 0_usize);
    for (index, byte) in bytes.iter().enumerate() {
        if depth == 0 && index >= start && bytes[index..].starts_with(separator.as_bytes()) {
            parts.push(&text[start..index]);
            start = index + separator.len();
        }
        match byte {
            b'>' if bytes[..index].ends_with(b"-") => {}
            b'<' | b'(' | b'[' | b'{' => depth += 1,
            b'>' | b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}
