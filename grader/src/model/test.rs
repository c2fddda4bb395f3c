//! The data that tests of every kind have in common.

use serde::{Deserialize, Serialize};

use super::units::{Bytes, Points, Time};

pub struct Test {
    /// The name is unique within the assignment.
    pub name: String,
    /// Reports show the tests of a group together. For calls, the group is the function's name.
    pub group: String,
    pub visibility: Visibility,
    pub points: Points,
    pub extra_credit: bool,
    /// The test earns nothing unless every test of these groups passes. Its own may be among them.
    pub needs: Vec<String>,
    pub hint: Option<String>,
    pub limits: Limits,
}

#[derive(Clone, Default)]
pub struct Selection {
    pub public_only: bool,
    /// This text must be part of the test's name or of its group's.
    pub only: Option<String>,
}

impl Selection {
    pub fn includes(&self, test: &Test) -> bool {
        self.has_visibility_of(test) && self.has_name_of(test)
    }

    pub fn has_visibility_of(&self, test: &Test) -> bool {
        !self.public_only || test.visibility == Visibility::Public
    }

    pub fn has_name_of(&self, test: &Test) -> bool {
        let matches = |text| test.name.contains(text) || test.group.contains(text);
        self.only.as_deref().is_none_or(matches)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Visibility {
    Public,
    Secret,
}

impl Visibility {
    pub fn folder(self) -> &'static str {
        match self {
            Self::Public => "public",
            Self::Secret => "secret",
        }
    }
}

/// Whether the reader may see what is in secret tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Student,
    Staff,
}

impl View {
    pub fn shows(self, visibility: Visibility) -> bool {
        self == Self::Staff || visibility == Visibility::Public
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub cpu_time: Time,
    pub memory: Bytes,
    pub stack: Bytes,
    /// This limit applies to standard output and to standard error separately.
    pub output: Bytes,
}

impl Limits {
    pub fn widest(self, other: Self) -> Self {
        Self {
            cpu_time: self.cpu_time.max(other.cpu_time),
            memory: self.memory.max(other.memory),
            stack: self.stack.max(other.stack),
            output: self.output.max(other.output),
        }
    }

    #[cfg(feature = "staff")]
    pub fn divided_by(self, divisor: u32) -> Self {
        let [memory, stack, output] =
            [self.memory, self.stack, self.output].map(|it| Bytes(it.0 / u64::from(divisor)));
        Self { cpu_time: Time(self.cpu_time.0 / divisor), memory, stack, output }
    }

    /// Returns the most memory that a test may take, including its stack.
    pub fn footprint(self) -> Bytes {
        Bytes(self.memory.0 + self.stack.0)
    }
}
