//! Reads and writes the headers of encoded values. A header is a tag and a number in LEB128. The
//! number is the value itself, or the count of the bytes or values that follow.

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Tag {
    Bool,
    Natural,
    /// The number is the bitwise complement of the value.
    Negative,
    Single,
    Double,
    Char,
    Str,
    List,
    Tuple,
    Set,
    Map,
    /// The variant's name follows as a `Str`, and then come its fields.
    Variant,
    /// The record's name and each field's name follow as `Str`s, and then come the fields.
    Record,
}

const TAGS: [Tag; 13] = {
    use Tag::*;
    [Bool, Natural, Negative, Single, Double, Char, Str, List, Tuple, Set, Map, Variant, Record]
};

pub struct Writer {
    pub bytes: Vec<u8>,
    limit: usize,
}

impl Writer {
    pub fn new(limit: usize) -> Self {
        Self { bytes: Vec::new(), limit }
    }

    /// Once the writer is over its limit, its bytes are useless and the caller may stop writing.
    pub fn is_over_limit(&self) -> bool {
        self.bytes.len() > self.limit
    }

    pub fn header(&mut self, tag: Tag, mut number: u128) {
        self.bytes.push(tag as u8);
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    pub fn text(&mut self, text: &str) {
        self.header(Tag::Str, text.len() as u128);
        if !self.is_over_limit() {
            self.bytes.extend_from_slice(&text.as_bytes()[..text.len().min(self.limit)]);
        }
    }

    pub fn variant(&mut self, name: &str, fields: usize) {
        self.header(Tag::Variant, fields as u128);
        self.text(name);
    }

    pub fn record(&mut self, name: &str, names: &[&str]) {
        self.header(Tag::Record, names.len() as u128);
        self.text(name);
        names.iter().for_each(|name| self.text(name));
    }
}

pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn header(&mut self) -> Option<(Tag, u128)> {
        let tag = *TAGS.get(usize::from(*self.0.split_off_first()?))?;
        let (mut number, mut shift) = (0, 0);
        loop {
            let byte = *self.0.split_off_first()?;
            number |= u128::from(byte & 0x7f).checked_shl(shift)?;
            if byte < 0x80 {
                return Some((tag, number));
            }
            shift += 7;
        }
    }

    /// Reads the `length` bytes of text that follow a `Str` header.
    pub fn text(&mut self, length: u128) -> Option<&'a str> {
        std::str::from_utf8(self.0.split_off(..usize::try_from(length).ok()?)?).ok()
    }

    /// Reads the name of a variant or a record, and stops before the values of its fields.
    #[allow(dead_code, reason = "called from the library")]
    pub fn variant(&mut self) -> Option<&'a str> {
        let ((tag, fields), name) = (self.header()?, self.string()?);
        if tag == Tag::Record {
            (0..fields).try_for_each(|_| self.string().map(drop))?;
        }
        Some(name)
    }

    pub fn string(&mut self) -> Option<&'a str> {
        match self.header()? {
            (Tag::Str, length) => self.text(length),
            _ => None,
        }
    }
}
