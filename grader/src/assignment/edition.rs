//! The edition of Rust in which an assignment is written.

use std::fmt;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum Edition {
    E2015 = 2015,
    E2018 = 2018,
    E2021 = 2021,
    #[default]
    E2024 = 2024,
}

impl TryFrom<toml::Value> for Edition {
    type Error = &'static str;

    fn try_from(written: toml::Value) -> Result<Self, Self::Error> {
        let all = [Self::E2015, Self::E2018, Self::E2021, Self::E2024];
        all.into_iter()
            .find(|edition| written.as_str() == Some(&edition.to_string()))
            .ok_or(r#"expected "2015", "2018", "2021" or "2024", in quotes"#)
    }
}

impl fmt::Display for Edition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (*self as u16).fmt(f)
    }
}
