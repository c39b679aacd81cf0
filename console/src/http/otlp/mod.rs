//! Receives OpenTelemetry logs, from Envoy's access logger or a collector, and hands their records to triage.

mod batch;
mod messages;
mod transport;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::routing::post;
use futures_util::StreamExt;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use self::batch::Batch;
use self::messages::{ExportResponse, PartialSuccess};
use self::transport::{Transport, malformed, too_large};
use super::{App, MAX_BATCH_BYTES, Shared, caller};
use crate::failure::{Failure, Result};

/// For an export whose credential is inside, and so is read for anybody. Envoy's are at most one exchange, which has up
/// to 1 MiB of records, past 16 KiB.
const MAX_UNPROVEN_BYTES: usize = 2 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// Bounds what exports may take while their senders or the database are slow. A sender that is turned away tries again.
pub struct Room {
    /// A permit for each byte that waits.
    bytes: Semaphore,
    decoders: Semaphore,
}

impl Default for Room {
    fn default() -> Self {
        Self { bytes: Semaphore::new(4 * MAX_BATCH_BYTES), decoders: Semaphore::new(2) }
    }
}

/// These check the filter's credential themselves, since Envoy can send it only inside the export.
pub fn routes() -> Router<Arc<App>> {
    let by = |transport: Transport| {
        post(async move |State(app): Shared, request: Request| transport.answer(export(&app, transport, request).await))
    };
    Router::new()
        .route("/v1/logs", by(Transport::Http))
        .route("/opentelemetry.proto.collector.logs.v1.LogsService/Export", by(Transport::Grpc))
}

async fn export(app: &App, transport: Transport, request: Request) -> Result<ExportResponse> {
    let (head, body) = request.into_parts();
    let is_proven = caller::bearer(&head.headers).is_some();
    if is_proven {
        app.check_filter(caller::bearer(&head.headers)).await?;
    }
    let limit = if is_proven { MAX_BATCH_BYTES } else { MAX_UNPROVEN_BYTES };
    // Before any wait: a body left unread would use up the window of a connection that held calls may share.
    let received = timeout(BODY_TIMEOUT, app.room.receive(body, limit)).await;
    let (body, _packed) = received.map_err(|_| unavailable("the export took too long to arrive"))??;
    let message = app.room.decode(move || transport.unpack(&head.headers, body, limit)).await??;
    let _unpacked = app.room.reserve(message.len())?;
    if !is_proven {
        let message = message.clone();
        app.check_filter(app.room.decode(move || batch::credential(message)).await?.as_deref()).await?;
    }
    let triage = app.triage()?;
    let batch = app.room.decode(move || Batch::read(message)).await?;
    let batch = batch.map_err(|cause| malformed(format!("the body is not an OTLP export of logs: {cause}")))?;

    let mut rejected = batch.undecodable;
    let mut cause = (rejected > 0).then(|| "a log record is not protobuf".to_owned());
    for (source, lines) in &batch.lines {
        let receipt = triage.ingest(source, lines).await?;
        rejected += receipt.malformed;
        cause = cause.or(receipt.faults.into_iter().next().map(|fault| fault.cause));
    }
    let partial = |cause| PartialSuccess {
        // One log record can hold many decision records.
        rejected_log_records: rejected.min(batch.log_records),
        error_message: format!("malformed records were skipped: {rejected}; the first: {cause}"),
    };
    Ok(ExportResponse { partial_success: cause.map(partial) })
}

impl Room {
    /// A body, and the room that it takes.
    async fn receive(&self, body: Body, limit: usize) -> Result<(Bytes, SemaphorePermit<'_>)> {
        let (mut chunks, mut bytes, mut room) = (body.into_data_stream(), Vec::new(), self.reserve(0)?);
        while let Some(chunk) = chunks.next().await.transpose().map_err(|_| unavailable("the export broke off"))? {
            if bytes.len() + chunk.len() > limit {
                return Err(too_large(limit));
            }
            room.merge(self.reserve(chunk.len())?);
            bytes.extend_from_slice(&chunk);
        }
        Ok((bytes.into(), room))
    }

    fn reserve(&self, bytes: usize) -> Result<SemaphorePermit<'_>> {
        self.bytes
            .try_acquire_many(bytes.try_into()?)
            .map_err(|_| unavailable("the console is behind with its records"))
    }

    /// Away from the threads that answer held calls.
    async fn decode<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let _turn = self.decoders.acquire().await?;
        Ok(tokio::task::spawn_blocking(work).await?)
    }
}

fn unavailable(message: &str) -> Failure {
    Failure::new(StatusCode::SERVICE_UNAVAILABLE, message)
}
