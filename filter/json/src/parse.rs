//! One pass, without recursion, from text to a flat list of values.

use crate::{Value, text};

/// The most values and keys in one document. It bounds the index at 48 MiB.
pub const MAX_VALUES: usize = 1 << 22;

/// Valid JSON text with an index of its values.
#[derive(Debug)]
pub struct Document<'a> {
    text: &'a str,
    /// In source order, keys included. Never empty.
    nodes: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the JSON is not UTF-8")]
    Encoding,
    #[error("the JSON is cut off")]
    CutOff,
    #[error("the JSON is malformed at byte {0}")]
    Malformed(usize),
    #[error("the JSON is nested more than {0} deep")]
    TooDeep(usize),
    #[error("the JSON holds more than {MAX_VALUES} values or 4 GiB")]
    TooLarge,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Node {
    pub start: u32,
    pub end: u32,
    /// How many of the nodes that follow lie inside this one.
    pub inner: u32,
}

impl<'a> Document<'a> {
    /// Reads strict JSON. `max_depth` counts nested arrays and objects.
    pub fn parse(bytes: &'a [u8], max_depth: usize) -> Result<Self, Error> {
        u32::try_from(bytes.len()).map_err(|_| Error::TooLarge)?;
        let text = simdutf8::basic::from_utf8(bytes).map_err(|_| Error::Encoding)?;
        let mut parser = Parser { bytes, at: 0, nodes: Vec::with_capacity(48), open: Vec::new(), max_depth };
        parser.document()?;
        Ok(Self { text, nodes: parser.nodes })
    }

    pub fn root(&self) -> Value<'_> {
        Value::new(self.text, &self.nodes)
    }
}

struct Parser<'a> {
    bytes: &'a [u8],
    at: usize,
    nodes: Vec<Node>,
    /// Each unclosed container's node and the byte that closes it.
    open: Vec<(usize, u8)>,
    max_depth: usize,
}

impl Parser<'_> {
    fn document(&mut self) -> Result<(), Error> {
        loop {
            let mut expects_comma = !self.value()?;
            loop {
                let Some(&(node, closer)) = self.open.last() else {
                    return match self.peek() {
                        Ok(_) => Err(self.unexpected()),
                        Err(_) => Ok(()),
                    };
                };
                if self.peek()? == closer {
                    self.close(node);
                    expects_comma = true;
                    continue;
                }
                if expects_comma {
                    self.expect(b',')?;
                }
                if closer == b'}' {
                    self.key()?;
                }
                break;
            }
        }
    }

    /// Reads a scalar, or opens a container and returns true.
    fn value(&mut self) -> Result<bool, Error> {
        let first = self.peek()?;
        let start = self.at;
        match first {
            b'"' => self.at = text::end(self.bytes, start + 1)?,
            b'{' => self.enter(b'}')?,
            b'[' => self.enter(b']')?,
            b't' => self.word(b"true")?,
            b'f' => self.word(b"false")?,
            b'n' => self.word(b"null")?,
            _ => self.number()?,
        }
        self.push(start)?;
        Ok(matches!(first, b'{' | b'['))
    }

    fn key(&mut self) -> Result<(), Error> {
        self.expect(b'"')?;
        let start = self.at - 1;
        self.at = text::end(self.bytes, self.at)?;
        self.push(start)?;
        self.expect(b':')
    }

    fn enter(&mut self, closer: u8) -> Result<(), Error> {
        if self.open.len() >= self.max_depth {
            return Err(Error::TooDeep(self.max_depth));
        }
        self.open.push((self.nodes.len(), closer));
        self.at += 1;
        Ok(())
    }

    fn close(&mut self, index: usize) {
        self.open.pop();
        self.at += 1;
        let inner = self.nodes.len() - index - 1;
        if let Some(node) = self.nodes.get_mut(index) {
            node.end = self.at as u32;
            node.inner = inner as u32;
        }
    }

    fn push(&mut self, start: usize) -> Result<(), Error> {
        if self.nodes.len() >= MAX_VALUES {
            return Err(Error::TooLarge);
        }
        self.nodes.push(Node { start: start as u32, end: self.at as u32, inner: 0 });
        Ok(())
    }

    fn word(&mut self, word: &[u8]) -> Result<(), Error> {
        if word.iter().all(|&letter| self.take(|byte| byte == letter)) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn number(&mut self) -> Result<(), Error> {
        self.take(|byte| byte == b'-');
        if !self.take(|byte| byte == b'0') {
            self.digits()?;
        }
        if self.take(|byte| byte == b'.') {
            self.digits()?;
        }
        if self.take(|byte| matches!(byte, b'e' | b'E')) {
            self.take(|byte| matches!(byte, b'+' | b'-'));
            self.digits()?;
        }
        Ok(())
    }

    fn digits(&mut self) -> Result<(), Error> {
        let start = self.at;
        while self.take(|byte| byte.is_ascii_digit()) {}
        if self.at == start { Err(self.unexpected()) } else { Ok(()) }
    }

    fn expect(&mut self, wanted: u8) -> Result<(), Error> {
        if self.peek()? != wanted {
            return Err(self.unexpected());
        }
        self.at += 1;
        Ok(())
    }

    /// Skips white space and returns the next byte.
    fn peek(&mut self) -> Result<u8, Error> {
        loop {
            match self.bytes.get(self.at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                Some(&byte) => return Ok(byte),
                None => return Err(Error::CutOff),
            }
        }
    }

    fn take(&mut self, wanted: impl Fn(u8) -> bool) -> bool {
        let taken = self.bytes.get(self.at).is_some_and(|&byte| wanted(byte));
        self.at += usize::from(taken);
        taken
    }

    fn unexpected(&self) -> Error {
        if self.at < self.bytes.len() { Error::Malformed(self.at) } else { Error::CutOff }
    }
}
