//! Keeps a report from showing one compile error twice.

use std::sync::{Mutex, PoisonError};

use crate::model::fault::Message;
use crate::model::judgement::Judgement;

const MAX_MESSAGES: usize = 5;

/// The messages that the reader has seen beside a test.
#[derive(Default)]
pub struct SeenErrors(Mutex<Vec<Message>>);

impl SeenErrors {
    pub fn note(&self, judgement: &Judgement) {
        if let Judgement::NotRun(fault) = judgement {
            self.0
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .extend_from_slice(&fault.messages);
        }
    }

    /// Returns the first few of `errors` that the reader hasn't seen.
    pub fn others(&self, errors: impl Iterator<Item = Message>) -> Vec<String> {
        let mut seen = self.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let known = seen.len();
        for message in errors {
            if !seen.contains(&message) && seen.len() < known + MAX_MESSAGES {
                seen.push(message);
            }
        }
        seen.drain(known..).map(|message| message.text).collect()
    }
}
