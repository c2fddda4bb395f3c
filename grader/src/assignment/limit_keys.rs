//! The keys that set the limits of a test, in a manifest, a group or a test file.

use std::time::Duration;

use serde::Deserialize;

use crate::model::test::Limits;
use crate::model::units::{Bytes, Time};

pub const DEFAULT_LIMITS: Limits = Limits {
    cpu_time: Time(Duration::from_secs(3)),
    memory: Bytes::mib(512),
    stack: Bytes::mib(64),
    output: Bytes::mib(16),
};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LimitKeys {
    pub cpu_time: Option<Time>,
    pub memory: Option<Bytes>,
    pub stack: Option<Bytes>,
    pub output: Option<Bytes>,
}

impl LimitKeys {
    pub fn over(self, defaults: Limits) -> Limits {
        Limits {
            cpu_time: self.cpu_time.unwrap_or(defaults.cpu_time),
            memory: self.memory.unwrap_or(defaults.memory),
            stack: self.stack.unwrap_or(defaults.stack),
            output: self.output.unwrap_or(defaults.output),
        }
    }
}
