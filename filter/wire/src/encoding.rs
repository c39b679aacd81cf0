//! Content codings.

use std::io::{self, Read, Write};

use flate2::write::{MultiGzDecoder, ZlibDecoder};

use crate::{Fault, Head, Limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Coding {
    Gzip,
    Deflate,
    Zstd,
}

/// Decodes a body as it arrives.
pub(crate) enum Decoder {
    Gzip(Box<MultiGzDecoder<Capped>>),
    Deflate(Box<ZlibDecoder<Capped>>),
}

/// Takes no more than `limits.request_bytes`, so that a small body cannot fill the VM.
pub(crate) struct Capped {
    bytes: Vec<u8>,
    limits: Limits,
}

impl Coding {
    /// `None` for a body that is not encoded.
    pub fn of(head: Head) -> Result<Option<Self>, Fault> {
        head.all("content-encoding").next().map_or(Ok(None), |_| Self::named_in(head))
    }

    #[cold]
    fn named_in(head: Head) -> Result<Option<Self>, Fault> {
        let codings = head.all("content-encoding").flat_map(|value| value.split(|&byte| byte == b','));
        let codings = codings.map(|coding| String::from_utf8_lossy(coding.trim_ascii()).to_ascii_lowercase());
        let codings: Vec<_> = codings.filter(|coding| !matches!(coding.as_str(), "" | "identity")).collect();
        match codings.join(",").as_str() {
            "" => Ok(None),
            "gzip" | "x-gzip" => Ok(Some(Self::Gzip)),
            "deflate" => Ok(Some(Self::Deflate)),
            "zstd" => Ok(Some(Self::Zstd)),
            other => Err(Fault::Encoding(other.to_owned())),
        }
    }

    pub fn decoder(self, limits: Limits) -> Result<Decoder, Fault> {
        let out = Capped { bytes: Vec::new(), limits };
        match self {
            Self::Gzip => Ok(Decoder::Gzip(Box::new(MultiGzDecoder::new(out)))),
            Self::Deflate => Ok(Decoder::Deflate(Box::new(ZlibDecoder::new(out)))),
            Self::Zstd => Err(Fault::Encoding("zstd".to_owned())),
        }
    }

    pub fn decode(self, mut body: &[u8], limits: Limits) -> Result<Vec<u8>, Fault> {
        if self != Self::Zstd {
            return self.decoder(limits)?.push(body);
        }
        let mut out = Capped { bytes: Vec::new(), limits };
        while !body.is_empty() {
            let mut frame = ruzstd::decoding::StreamingDecoder::new(&mut body).map_err(|_| Fault::Undecodable)?;
            io::copy(frame.by_ref(), &mut out).map_err(fault)?;
        }
        Ok(out.bytes)
    }
}

impl Decoder {
    pub fn push(&mut self, chunk: &[u8]) -> Result<Vec<u8>, Fault> {
        let feed = |decoder: &mut dyn Write| decoder.write_all(chunk).and_then(|()| decoder.flush()).map_err(fault);
        let out = match self {
            Self::Gzip(decoder) => feed(decoder).map(|()| decoder.get_mut()),
            Self::Deflate(decoder) => feed(decoder).map(|()| decoder.get_mut()),
        };
        Ok(std::mem::take(&mut out?.bytes))
    }
}

impl Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.limits.check_body(self.bytes.len() + bytes.len()).map_err(io::Error::other)?;
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn fault(error: io::Error) -> Fault {
    error.downcast().unwrap_or(Fault::Undecodable)
}
