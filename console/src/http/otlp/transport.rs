//! OTLP's two ways of carrying a message: the body of a POST, and a unary call of gRPC.

use std::io::Read;

use axum::body::{Body, Bytes};
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use flate2::read::MultiGzDecoder;
use http_body_util::{BodyExt, Full};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use prost::Message;

use super::messages::{ExportResponse, Status};
use crate::failure::{Failure, Result};

const PROTOBUF: &str = "application/x-protobuf";
const GRPC: &str = "application/grpc";
const GRPC_STATUS: HeaderName = HeaderName::from_static("grpc-status");
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

#[derive(Clone, Copy)]
pub enum Transport {
    Http,
    Grpc,
}

impl Transport {
    /// The message in a body, which may come to `limit` bytes.
    pub fn unpack(self, headers: &HeaderMap, body: Bytes, limit: usize) -> Result<Bytes> {
        let header = |name: &str| {
            let value = headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
            value.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
        };
        let unsupported = |message| Failure::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, message);
        let (encoding, message) = match self {
            Self::Http if header(CONTENT_TYPE.as_str()) == PROTOBUF => (header(CONTENT_ENCODING.as_str()), body),
            Self::Http => return Err(unsupported(format!("send {PROTOBUF}; in a collector, set `encoding: proto`"))),
            Self::Grpc => match body.split_first_chunk() {
                Some((&[is_packed @ (0 | 1), a, b, c, d], message))
                    if u32::try_from(message.len()) == Ok(u32::from_be_bytes([a, b, c, d])) =>
                {
                    (if is_packed == 1 { header("grpc-encoding") } else { String::new() }, body.slice_ref(message))
                }
                _ => return Err(malformed("the body is not one gRPC message")),
            },
        };
        match encoding.as_str() {
            "" | "identity" => Ok(message),
            "gzip" => {
                let mut plain = Vec::new();
                let read = MultiGzDecoder::new(&*message).take(limit as u64 + 1).read_to_end(&mut plain);
                let length = read.map_err(|cause| malformed(format!("the body is not gzip: {cause}")))?;
                if length > limit { Err(too_large(limit)) } else { Ok(plain.into()) }
            }
            _ => Err(unsupported("compress with gzip, or not at all".into())),
        }
    }

    pub fn answer(self, outcome: Result<ExportResponse>) -> Response {
        match (self, outcome.map_err(Failure::into_answer)) {
            (Self::Http, Ok(answer)) => ([(CONTENT_TYPE, PROTOBUF)], answer.encode_to_vec()).into_response(),
            (Self::Http, Err((status, message))) => {
                let body = Status { code: grpc_code(status), message }.encode_to_vec();
                (status, [(CONTENT_TYPE, PROTOBUF)], body).into_response()
            }
            (Self::Grpc, Ok(answer)) => {
                let message = answer.encode_to_vec();
                let frame = [&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat();
                let trailers = HeaderMap::from_iter([(GRPC_STATUS, HeaderValue::from(0))]);
                let body = Full::from(frame).with_trailers(async { Some(Ok(trailers)) });
                ([(CONTENT_TYPE, GRPC)], Body::new(body)).into_response()
            }
            (Self::Grpc, Err((status, message))) => {
                let message = [("grpc-message", utf8_percent_encode(&message, ESCAPED).to_string())];
                let code = [(GRPC_STATUS, HeaderValue::from(grpc_code(status)))];
                ([(CONTENT_TYPE, GRPC)], code, message, ()).into_response()
            }
        }
    }
}

pub fn malformed(message: impl ToString) -> Failure {
    Failure::new(StatusCode::BAD_REQUEST, message)
}

pub fn too_large(limit: usize) -> Failure {
    Failure::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the export exceeds {} MiB; send smaller batches", limit >> 20))
}

/// Of these, a sender retries only the last.
fn grpc_code(status: StatusCode) -> i32 {
    const INVALID_ARGUMENT: i32 = 3;
    const RESOURCE_EXHAUSTED: i32 = 8;
    const UNIMPLEMENTED: i32 = 12;
    const UNAUTHENTICATED: i32 = 16;
    const UNAVAILABLE: i32 = 14;
    match status {
        StatusCode::UNAUTHORIZED | StatusCode::TOO_MANY_REQUESTS => UNAUTHENTICATED,
        StatusCode::PAYLOAD_TOO_LARGE => RESOURCE_EXHAUSTED,
        StatusCode::UNSUPPORTED_MEDIA_TYPE => UNIMPLEMENTED,
        _ if status.is_client_error() => INVALID_ARGUMENT,
        _ => UNAVAILABLE,
    }
}
