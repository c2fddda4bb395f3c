//! Small tools for sharing data and work between threads.

use std::collections::HashMap;
use std::hash::Hash;
use std::num::NonZeroUsize;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::error::{Error, Result};

/// Locks `mutex` even if it is poisoned. No lock here guards data that a panic could leave broken.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn cores() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// Runs `work` on a thread that may block. Use it for all slow work and all database access. The
/// work runs to its end even if the client hangs up.
pub async fn blocking<S: Send + Sync + 'static, T: Send + 'static>(
    state: &Arc<S>,
    work: impl FnOnce(&S) -> Result<T> + Send + 'static,
) -> Result<T> {
    let state = Arc::clone(state);
    let outcome = tokio::task::spawn_blocking(move || work(&state)).await;
    outcome.unwrap_or_else(|panic| Err(Error::machine("the server has a bug", panic)))
}

/// Tells idle graders of new work. They also poll, so a missed notification is only a delay.
#[derive(Default)]
pub struct Wakeup(Mutex<()>, Condvar);

impl Wakeup {
    pub fn notify(&self) {
        self.1.notify_all();
    }

    pub fn wait(&self) {
        drop(self.1.wait_timeout(lock(&self.0), Duration::from_millis(250)));
    }
}

/// A separate semaphore for each key, such as an account.
pub struct KeyedSemaphore<K> {
    permits: usize,
    queues: Mutex<HashMap<K, Weak<Semaphore>>>,
}

impl<K: Eq + Hash> KeyedSemaphore<K> {
    pub fn new(permits: usize) -> Self {
        Self { permits, queues: Mutex::default() }
    }

    pub async fn acquire(&self, key: K) -> OwnedSemaphorePermit {
        let queue = {
            let mut queues = lock(&self.queues);
            queues.retain(|_, queue| queue.strong_count() > 0);
            let queue = queues.get(&key).and_then(Weak::upgrade);
            let queue = queue.unwrap_or_else(|| Arc::new(Semaphore::new(self.permits)));
            queues.insert(key, Arc::downgrade(&queue));
            queue
        };
        queue.acquire_owned().await.expect("no queue is ever closed")
    }
}
