//! Grouping in the order of the keys. The groups of `itertools` come in a random order, and calls would follow it.

use std::collections::BTreeMap;

pub trait Group: Iterator + Sized {
    /// The second of each pair, under the first.
    fn grouped<K: Ord, V>(self) -> BTreeMap<K, Vec<V>>
    where
        Self: Iterator<Item = (K, V)>,
    {
        let mut groups = BTreeMap::<K, Vec<V>>::new();
        for (key, value) in self {
            groups.entry(key).or_default().push(value);
        }
        groups
    }

    fn grouped_by<K: Ord>(self, key: impl Fn(&Self::Item) -> K) -> BTreeMap<K, Vec<Self::Item>> {
        self.map(|item| (key(&item), item)).grouped()
    }

    /// How often each item comes.
    fn counted(self) -> BTreeMap<Self::Item, usize>
    where
        Self::Item: Ord,
    {
        let mut counts = BTreeMap::new();
        for item in self {
            *counts.entry(item).or_default() += 1;
        }
        counts
    }
}

impl<I: Iterator> Group for I {}
