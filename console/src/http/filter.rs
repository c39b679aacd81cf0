//! The filter's four messages.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use remit_engine::approval::{Channel, Listing};
use remit_protocol::{self as protocol, Ask, Envelopes, MAX_WAIT_SECONDS, Poll, Redeem, Redeemed, Standing, Watch};
use serde::de::DeserializeOwned;
use tokio::sync::watch::Receiver;
use tokio::time::{Instant, sleep_until};

use super::{App, Shared};
use crate::failure::{Failure, Result};
use crate::store::Question;

pub async fn ask(State(app): Shared, body: Bytes) -> Result<Json<Standing>> {
    let read = move || parse(&body).and_then(|ask: Ask| Ok((deadline(ask.wait_seconds), Question::new(ask)?)));
    let (deadline, question) = tokio::task::spawn_blocking(read).await??;
    let (news, channel) = (app.store.hub.request(&question.id), question.detail.channel);
    let standing = tokio::spawn(file(app.clone(), question)).await??;
    wait(&app, standing, channel, news, deadline).await
}

pub async fn poll(State(app): Shared, body: Bytes) -> Result<Json<Standing>> {
    let poll: Poll = parse(&body)?;
    let news = app.store.hub.request(&poll.id);
    let standing = app.store.standing(&poll.id, poll.channel).await?;
    wait(&app, standing, poll.channel, news, deadline(poll.wait_seconds)).await
}

pub async fn redeem(State(app): Shared, body: Bytes) -> Result<Json<Redeemed>> {
    let redeem: Redeem = parse(&body)?;
    Ok(Json(Redeemed { token: tokio::spawn(async move { app.store.redeem(redeem).await }).await?? }))
}

pub async fn watch(State(app): Shared, body: Bytes) -> Result<Json<Envelopes>> {
    let watch: Watch = parse(&body)?;
    let (mut news, deadline) = (app.store.hub.envelopes.subscribe(), deadline(watch.wait_seconds));
    let mut has_time = watch.wait_seconds > 0;
    // The list is read again when time is up, so a replica that has lost its database vouches for nothing.
    loop {
        let tokens = app.store.envelope_tokens().await?;
        let version = Listing::version(&tokens);
        let is_news = watch.known.as_ref() != Some(&version);
        if is_news || !has_time {
            let proof = app.store.prove(Listing { version: &version, nonce: &watch.nonce });
            return Ok(Json(Envelopes { tokens: is_news.then_some(tokens), proof }));
        }
        has_time = is_woken(&app, &mut news, deadline).await;
    }
}

async fn file(app: Arc<App>, mut question: Question) -> Result<Standing> {
    let (standing, is_new) = app.store.ask(&mut question).await?;
    if let Some(webhook) = app.webhook.as_ref().filter(|_| is_new) {
        webhook.announce(&standing.id, &question.detail, app.store.now());
    }
    Ok(standing)
}

async fn wait(
    app: &App,
    mut standing: Standing,
    channel: Channel,
    mut news: Receiver<()>,
    deadline: Instant,
) -> Result<Json<Standing>> {
    while standing.state == protocol::State::Pending && is_woken(app, &mut news, deadline).await {
        standing = app.store.standing(&standing.id, channel).await?;
    }
    Ok(Json(standing))
}

/// False once time is up or the console closes.
async fn is_woken(app: &App, news: &mut Receiver<()>, deadline: Instant) -> bool {
    tokio::select! {
        biased;
        changed = news.changed() => changed.is_ok(),
        () = sleep_until(deadline) => false,
        () = app.closed() => false,
    }
}

fn deadline(wait_seconds: u64) -> Instant {
    Instant::now() + Duration::from_secs(wait_seconds.min(MAX_WAIT_SECONDS))
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|error| Failure::invalid(format!("the message cannot be read: {error}")))
}
