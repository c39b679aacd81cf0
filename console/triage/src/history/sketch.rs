//! Containers of bounded size, which forget what is oldest.

use std::hash::Hash;

use datasketches::bloom::{BloomFilter, BloomFilterBuilder};
use datasketches::countmin::CountMinSketch;
use datasketches::error::Error;
use datasketches::hll::{HllSketch, HllType};
use hashlink::LinkedHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::record::Digest;

/// A sketch, saved in the format that Apache DataSketches keeps stable.
pub(super) struct Saved<T>(T);

#[expect(clippy::expect_used, reason = "the sizes are constants, and every test builds them")]
fn sized<T>(sketch: Result<T, Error>) -> T {
    sketch.expect("sizes that the sketch takes")
}

macro_rules! saved {
    ($($sketch:ty = $new:expr;)*) => {$(
        impl Default for Saved<$sketch> {
            fn default() -> Self { Self(sized($new))
            }
        }

        impl Serialize for Saved<$sketch> {
            fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.serialize_bytes(&self.0.serialize())
            }
        }

        impl<'de> Deserialize<'de> for Saved<$sketch> {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                <$sketch>::deserialize(<&[u8]>::deserialize(input)?).map(Self).map_err(de::Error::custom)
            }
        }
    )*};
}

saved! {
    BloomFilter = BloomFilterBuilder::with_accuracy(Seen::GENERATION.into(), 0.005).build();
    CountMinSketch<u64> = CountMinSketch::new(4, 2 * Counts::GENERATION);
    HllSketch = HllSketch::new(8, HllType::Hll8);
}

/// The newer of two sketches takes all updates. When it is full, the older one is dropped.
#[derive(Deserialize, Serialize)]
#[serde(bound = "Saved<T>: Serialize + de::DeserializeOwned")]
pub(super) struct Generations<T> {
    sketches: [Saved<T>; 2],
    keys: u32,
}

impl<T> Default for Generations<T>
where
    Saved<T>: Default,
{
    fn default() -> Self {
        Self { sketches: Default::default(), keys: 0 }
    }
}

impl<T> Generations<T>
where
    Saved<T>: Default,
{
    fn count_key(&mut self, most: u32) {
        self.keys += 1;
        if self.keys >= most {
            let [newer, older] = &mut self.sketches;
            (*older, self.keys) = (std::mem::take(newer), 0);
        }
    }
}

/// A Bloom filter. About one new key in a hundred passes for a known one; no recent key passes for new.
pub(super) type Seen = Generations<BloomFilter>;

impl Seen {
    const GENERATION: u32 = 500_000;

    pub(super) fn contains(&self, key: Digest) -> bool {
        self.sketches.iter().any(|sketch| sketch.0.contains(key))
    }

    pub(super) fn insert(&mut self, key: Digest) {
        if !self.sketches[0].0.contains_and_insert(key) {
            self.count_key(Self::GENERATION);
        }
    }
}

/// A count-min sketch. It can overcount a key, and forgets those that are not recent.
pub(super) type Counts = Generations<CountMinSketch<u64>>;

impl Counts {
    const GENERATION: u32 = 16_384;

    /// Returns the new count.
    pub(super) fn add(&mut self, key: Digest, amount: u64) -> u64 {
        let [newer, older] = &mut self.sketches;
        let known = newer.0.estimate(key);
        let carried = if known == 0 { older.0.estimate(key) } else { 0 };
        newer.0.update_with_weight(key, carried + amount);
        if known == 0 {
            self.count_key(Self::GENERATION);
        }
        known + carried + amount
    }
}

/// A HyperLogLog, right to about 5%.
pub(super) type Distinct = Saved<HllSketch>;

impl Distinct {
    pub(super) fn insert(&mut self, key: Digest) {
        self.0.update(key);
    }

    pub(super) fn count(&self) -> f64 {
        self.0.estimate()
    }
}

/// A map of the `N` keys that were used last.
#[derive(Deserialize, Serialize)]
pub(super) struct Recent<V, const N: usize>(LinkedHashMap<Digest, V>);

impl<V, const N: usize> Default for Recent<V, N> {
    fn default() -> Self {
        Self(LinkedHashMap::new())
    }
}

impl<V: Default, const N: usize> Recent<V, N> {
    pub(super) fn get(&self, key: impl Hash) -> Option<&V> {
        self.0.get(&Digest::of(key))
    }

    pub(super) fn entry(&mut self, key: impl Hash) -> &mut V {
        let key = Digest::of(key);
        if self.0.to_back(&key).is_none() && self.0.len() >= N {
            self.0.pop_front();
        }
        self.0.entry(key).or_insert_with(V::default)
    }
}
