//! Splits examples so that related ones are held out together.

use std::collections::{BTreeMap, HashMap};

use crate::record::Digest;

/// Each example's fold and group.
pub struct Folds {
    places: Vec<(usize, usize)>,
}

impl Folds {
    pub const COUNT: usize = 5;

    /// Examples that share a key, even by way of others, are one group. Each label is spread over the folds.
    pub fn new(examples: &[(Vec<Digest>, bool)]) -> Self {
        let mut holders: HashMap<Digest, Vec<usize>> = HashMap::new();
        for (index, (keys, _)) in examples.iter().enumerate() {
            keys.iter().for_each(|key| holders.entry(*key).or_default().push(index));
        }
        let (mut places, mut dealt) = (BTreeMap::new(), HashMap::<bool, usize>::new());
        for (group, (_, label)) in examples.iter().enumerate() {
            if places.contains_key(&group) {
                continue;
            }
            let fold = *dealt.entry(*label).and_modify(|count| *count += 1).or_default() % Self::COUNT;
            let mut reached = vec![group];
            while let Some(index) = reached.pop() {
                places.insert(index, (fold, group));
                let keys = examples.get(index).into_iter().flat_map(|(keys, _)| keys);
                reached.extend(keys.filter_map(|key| holders.remove(key)).flatten());
            }
        }
        Self { places: places.into_values().collect() }
    }

    /// A number for each example, which it shares with its group.
    pub fn groups(&self) -> impl Iterator<Item = usize> {
        self.places.iter().map(|&(_, group)| group)
    }

    /// The items, one for each example, that are outside the fold, and those inside.
    pub fn split<'a, T>(&self, items: &'a [T], fold: usize) -> [Vec<&'a T>; 2] {
        let side = |inside| items.iter().zip(&self.places).filter(move |(_, place)| (place.0 == fold) == inside);
        [false, true].map(|inside| side(inside).map(|(item, _)| item).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_is_on_both_sides_and_each_example_is_held_out_once() {
        let mut random = fastrand::Rng::with_seed(1);
        let example = |_| (vec![Digest(random.i64(0..150)), Digest(random.i64(200..350))], random.bool());
        let examples = Vec::from_iter((0..100).map(example));
        let (folds, mut held_out) = (Folds::new(&examples), 0);
        for fold in 0..Folds::COUNT {
            let [rest, held] = folds.split(&examples, fold);
            assert!(!held.is_empty() && rest.len() + held.len() == examples.len());
            assert!(held.iter().flat_map(|it| &it.0).all(|key| rest.iter().all(|it| !it.0.contains(key))));
            held_out += held.len();
        }
        assert_eq!(held_out, examples.len());
    }
}
