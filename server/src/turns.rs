//! A queue for each of many keys.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::app::lock;

pub struct Turns<K> {
    at_once: usize,
    queues: Mutex<HashMap<K, Weak<Semaphore>>>,
}

/// Ends when it is dropped.
pub type Turn = OwnedSemaphorePermit;

impl<K: Eq + Hash> Turns<K> {
    pub fn new(at_once: usize) -> Self {
        Self { at_once, queues: Mutex::default() }
    }

    pub async fn wait(&self, key: K) -> Turn {
        let queue = {
            let mut queues = lock(&self.queues);
            queues.retain(|_, queue| queue.strong_count() > 0);
            let queue = queues.get(&key).and_then(Weak::upgrade);
            let queue = queue.unwrap_or_else(|| Arc::new(Semaphore::new(self.at_once)));
            queues.insert(key, Arc::downgrade(&queue));
            queue
        };
        queue.acquire_owned().await.expect("no queue is ever closed")
    }
}
