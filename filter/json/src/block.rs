//! Text taken 64 bytes at a time, one bit a byte.

use wide::u8x16;

pub(crate) const BLOCK: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct Block([u8x16; 4]);

impl Block {
    /// The start of `bytes`, padded with zeros.
    #[inline]
    pub fn of(bytes: &[u8]) -> Self {
        let lanes = |block: &[u8; BLOCK]| {
            let quarters = block.as_chunks().0;
            Self(std::array::from_fn(|at| quarters.get(at).copied().map(u8x16::from_array).unwrap_or_default()))
        };
        bytes.first_chunk().map(lanes).unwrap_or_else(|| {
            let mut padded = [0; BLOCK];
            padded.split_at_mut(bytes.len()).0.copy_from_slice(bytes);
            lanes(&padded)
        })
    }

    #[inline]
    pub fn bits(self, test: impl Fn(u8x16) -> u8x16) -> u64 {
        let [a, b, c, d] = self.0;
        let mask = |lanes| u64::from(test(lanes).to_bitmask());
        mask(a) | mask(b) << 16 | mask(c) << 32 | mask(d) << 48
    }

    /// The bytes that follow an odd run of backslashes. `carry` says so of the first byte, and is set for the next block.
    ///
    /// Adding a run's first bit to the run carries out of its end, which flips the parity for runs that start on odd bits.
    #[inline]
    pub fn escaped(self, carry: &mut bool) -> u64 {
        const EVEN: u64 = 0x5555_5555_5555_5555;
        let backslashes = self.bits(|lanes| is(lanes, b'\\')) & !u64::from(*carry);
        let after_backslash = backslashes << 1 | u64::from(*carry);
        let even_runs;
        (even_runs, *carry) = (backslashes & !EVEN & !after_backslash).overflowing_add(backslashes);
        (EVEN ^ (even_runs << 1)) & after_backslash
    }
}

#[inline]
pub(crate) fn is(lanes: u8x16, byte: u8) -> u8x16 {
    lanes.simd_eq(u8x16::splat(byte))
}
