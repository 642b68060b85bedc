//! Reads that many resources share: each is made when first needed, and once in an invocation.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use futures::future::join_all;
use itertools::Itertools;
use tokio::sync::OnceCell;

use crate::error::{ErrorName, Result};

/// The most that ELB describes in one call.
const BATCH: usize = 20;

struct Batch<K, V> {
    keys: Vec<K>,
    answers: OnceCell<BTreeMap<K, Result<V>>>,
}

pub struct Once<K, V>(RefCell<BTreeMap<K, Rc<Batch<K, V>>>>);

impl<K, V> Default for Once<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Clone + Ord, V: Clone> Once<K, V> {
    /// Has these keys, all of one account, read together if any of them is asked for.
    pub fn expect(&self, keys: impl IntoIterator<Item = K>) {
        let mut batches = self.0.borrow_mut();
        let new = keys.into_iter().sorted().dedup().filter(|key| !batches.contains_key(key)).collect_vec();
        for keys in new.chunks(BATCH) {
            let batch = Rc::new(Batch { keys: keys.to_vec(), answers: OnceCell::new() });
            batches.extend(keys.iter().map(|key| (key.clone(), batch.clone())));
        }
    }

    /// `read` answers for its keys in their order.
    pub async fn get(&self, key: &K, read: impl AsyncFn(&[K]) -> Result<Vec<V>>) -> Result<V> {
        self.expect([key.clone()]);
        let batch = self.0.borrow()[key].clone();
        let read_all = async {
            let answers = match read(&batch.keys).await {
                Ok(answers) => answers.into_iter().map(Ok).collect(),
                // AWS refuses a whole batch for one member that is gone.
                Err(error) if error.name == ErrorName::ResourceUnusable && batch.keys.len() > 1 => {
                    join_all(batch.keys.chunks(1).map(async |one| Ok(read(one).await?.remove(0)))).await
                }
                Err(error) => vec![Err(error); batch.keys.len()],
            };
            batch.keys.iter().cloned().zip(answers).collect()
        };
        batch.answers.get_or_init(|| Box::pin(read_all)).await[key].clone()
    }

    /// For what AWS describes one at a time.
    pub async fn one(&self, key: &K, read: impl AsyncFn() -> Result<V>) -> Result<V> {
        self.get(key, async |_| Ok(vec![read().await?])).await
    }
}
