//! Finds where a JSON object or array ends while it is still arriving. It checks nothing else.

use wide::u8x16;

use crate::block::{BLOCK, Block, is};

#[derive(Clone, Copy, Debug, Default)]
pub struct Nesting {
    depth: usize,
    in_string: bool,
    /// The next byte follows a backslash. Outside a string that is no JSON, so it may count there too.
    is_escaped: bool,
}

impl Nesting {
    /// Reads on, and returns how many of `bytes` it took to close the outermost bracket.
    pub fn close(&mut self, bytes: &[u8]) -> Option<usize> {
        for (number, chunk) in bytes.chunks(BLOCK).enumerate() {
            let block = Block::of(chunk);
            let escaped = block.escaped(&mut self.is_escaped);
            if chunk.len() < BLOCK {
                self.is_escaped = escaped >> chunk.len() & 1 == 1;
            }
            let quotes = block.bits(|lanes| is(lanes, b'"')) & !escaped;
            let in_string = odd_so_far(quotes) ^ u64::from(self.in_string).wrapping_neg();
            self.in_string = in_string >> (BLOCK - 1) == 1;
            // A square bracket is one bit away from a curly one.
            let find = |curly| block.bits(|lanes| is(lanes | u8x16::splat(0x20), curly)) & !in_string;
            let opening = find(b'{');
            let mut brackets = opening | find(b'}');
            while brackets != 0 {
                let offset = brackets.trailing_zeros() as usize;
                self.depth = if opening >> offset & 1 == 1 { self.depth + 1 } else { self.depth.saturating_sub(1) };
                if self.depth == 0 {
                    *self = Self::default();
                    return Some(number * BLOCK + offset + 1);
                }
                brackets &= brackets - 1;
            }
        }
        None
    }
}

/// Sets each bit that has an odd number of set bits at or below it.
fn odd_so_far(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, shift| bits ^ bits << shift)
}
