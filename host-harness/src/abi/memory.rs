//! Moving values in and out of the module's memory.

use super::{BAD_ARGUMENT, Call, Failure, INVALID_MEMORY_ACCESS, Outcome};
use crate::Headers;

impl Call<'_> {
    pub(super) fn read(&mut self, at: u32, size: u32) -> Outcome<Vec<u8>> {
        Ok(self.span(at, size as usize)?.to_vec())
    }

    pub(super) fn read_text(&mut self, at: u32, size: u32) -> Outcome<String> {
        Ok(String::from_utf8_lossy(self.span(at, size as usize)?).into_owned())
    }

    pub(super) fn read_headers(&mut self, at: u32, size: u32) -> Outcome<Headers> {
        if size == 0 {
            return Ok(Headers::default());
        }
        decode(self.span(at, size as usize)?).ok_or(BAD_ARGUMENT)
    }

    pub(super) fn write(&mut self, at: u32, bytes: &[u8]) -> Outcome {
        self.span(at, bytes.len())?.copy_from_slice(bytes);
        Ok(())
    }

    /// Copies `bytes` to memory that the module allocates, and tells it where. Nothing is a null pointer.
    pub(super) fn give(&mut self, bytes: &[u8], out: u32, out_size: u32) -> Outcome {
        let size = bytes.len() as u32;
        let mut at = 0;
        if size > 0 {
            let allocate = self.host().allocate.clone().ok_or(INVALID_MEMORY_ACCESS)?;
            at = allocate.call(&mut self.0, size).map_err(Failure::Fatal)?;
            self.write(at, bytes)?;
        }
        self.write(out, &at.to_le_bytes())?;
        self.write(out_size, &size.to_le_bytes())
    }

    fn span(&mut self, at: u32, size: usize) -> Outcome<&mut [u8]> {
        let memory = self.host().memory.ok_or(INVALID_MEMORY_ACCESS)?;
        let at = at as usize;
        memory.data_mut(&mut self.0).get_mut(at..at + size).ok_or(INVALID_MEMORY_ACCESS)
    }
}

/// The ABI's map: a count, every name's and value's size, then every name and value with a NUL after it.
pub(super) fn encode(headers: &Headers) -> Vec<u8> {
    let fields = || headers.iter().flat_map(|(name, value)| [name.as_bytes(), value]);
    let sizes = [headers.iter().len()].into_iter().chain(fields().map(<[u8]>::len));
    let texts = fields().flat_map(|field| field.iter().copied().chain([0]));
    sizes.flat_map(|size| (size as u32).to_le_bytes()).chain(texts).collect()
}

fn decode(bytes: &[u8]) -> Option<Headers> {
    let (count, rest) = bytes.split_first_chunk()?;
    let (sizes, mut texts) = rest.split_at_checked(u32::from_le_bytes(*count) as usize * 8)?;
    let mut fields = sizes.as_chunks().0.iter().map(|size| {
        let field = texts.split_off(..u32::from_le_bytes(*size) as usize)?;
        texts.split_off_first().and(Some(field))
    });
    let mut headers = Headers::default();
    while let Some(name) = fields.next() {
        headers.add(str::from_utf8(name?).ok()?, fields.next()??);
    }
    Some(headers)
}
