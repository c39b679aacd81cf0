use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use remit_console::{Console, Options, WebUrl};
use remit_engine::approval::{Approval, Fingerprint, Holder};
use remit_engine::{Call, Identity};
use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request};

use crate::database::Database;

pub const START: u64 = 1_800_000_000;

/// A console whose clock stands still until a test moves it.
pub struct Rig {
    pub console: Console,
    pub options: Options,
    pub place: Arc<Place>,
    client: ureq::Agent,
}

pub struct Place {
    pub database: Option<Database>,
    time: Arc<AtomicU64>,
    _folder: tempfile::TempDir,
}

impl Rig {
    pub fn new(database: Option<Database>) -> Self {
        let (folder, time) = (tempfile::tempdir().unwrap(), Arc::new(AtomicU64::new(START)));
        let clock = time.clone();
        let options = Options {
            listen: "127.0.0.1:0".parse().unwrap(),
            database: database.as_ref().map(Database::url),
            clock: Arc::new(move || clock.load(Ordering::SeqCst)),
            ..Options::new(folder.path().join("a folder? #1%20/remit.json"))
        };
        Self::start(options, Arc::new(Place { database, time, _folder: folder }))
    }

    /// Another console on the same database.
    pub fn replica(&self, change: impl FnOnce(&mut Options)) -> Self {
        let mut options = self.options.clone();
        change(&mut options);
        Self::start(options, self.place.clone())
    }

    /// Stops this console, and starts another in its place.
    pub fn restart(self, change: impl FnOnce(&mut Options)) -> Self {
        let Self { console, mut options, place, .. } = self;
        drop(console);
        change(&mut options);
        Self::start(options, place)
    }

    fn start(options: Options, place: Arc<Place>) -> Self {
        let console = Console::start(options.clone()).unwrap();
        let client = format!("http://{}", console.address).parse::<WebUrl>().unwrap().client(Duration::from_secs(120));
        Self { console, options, place, client }
    }

    pub fn advance(&self, seconds: u64) {
        self.place.time.fetch_add(seconds, Ordering::SeqCst);
    }

    pub fn now(&self) -> u64 {
        (self.options.clock)()
    }

    /// `route` is a method and a path. A null body is none.
    pub fn send(&self, route: &str, headers: &[(&str, &str)], body: &Value) -> Answer {
        self.send_text(route, headers, if body.is_null() { String::new() } else { body.to_string() })
    }

    pub fn send_text(&self, route: &str, headers: &[(&str, &str)], body: String) -> Answer {
        let (method, path) = route.split_once(' ').unwrap();
        let mut request = Request::builder().method(method).uri(format!("http://{}{path}", self.console.address));
        if !headers.iter().any(|(name, _)| *name == "content-type") {
            request = request.header("content-type", "application/json");
        }
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let (head, mut body) = self.client.run(request.body(body).unwrap()).unwrap().into_parts();
        let is_endless = head.headers.get("content-type").is_some_and(|kind| kind == "text/event-stream");
        let text = if is_endless { String::new() } else { body.with_config().read_to_string().unwrap() };
        let json = serde_json::from_str(&text).unwrap_or(Value::String(text));
        Answer { status: head.status.as_u16(), headers: head.headers, json }
    }

    pub fn bearing(&self, token: &str, route: &str, body: &Value) -> Answer {
        self.send(route, &[("authorization", &format!("Bearer {token}"))], body)
    }

    /// `route` is under `/api/v1`.
    pub fn admin(&self, route: &str, body: Value) -> Answer {
        self.bearing(&self.console.admin_token, &route.replacen(' ', " /api/v1", 1), &body)
    }

    pub fn get(&self, path: &str) -> Value {
        self.admin(&format!("GET {path}"), Value::Null).is(200)
    }

    pub fn filter(&self, message: &str, body: &Value) -> Answer {
        self.bearing(&self.console.filter_token, &format!("POST /filter/v1/{message}"), body)
    }

    /// Asks, checks the state, and gives the id.
    #[track_caller]
    pub fn ask(&self, ask: &Value, state: &str) -> String {
        let standing = self.filter("ask", ask).is(200);
        assert_eq!(standing["state"], state);
        text(&standing["id"])
    }

    pub fn poll(&self, id: &str, channel: &str, wait_seconds: u64) -> Value {
        self.filter("poll", &json!({"id": id, "channel": channel, "wait_seconds": wait_seconds})).is(200)["state"]
            .take()
    }

    pub fn decide(&self, id: &str, verb: &str, round: u32) -> Answer {
        self.admin(&format!("POST /requests/{id}/{verb}"), json!({"round": round}))
    }

    /// Redeems and verifies as the filter does. Gives whether the token is `enveloped`, or `None` if there is none.
    pub fn redeem(&self, id: &str, ask: &Value) -> Option<bool> {
        let arguments = remit_json::Document::parse(ask["arguments"].as_str().unwrap().as_bytes(), 128).unwrap();
        let call = Fingerprint::of(&Call { name: ask["tool"].as_str().unwrap(), arguments: arguments.root() });
        let answer = self.filter("redeem", &json!({"id": id, "channel": ask["channel"], "call": call, "nonce": "n"}));
        if answer.status == 409 {
            return None;
        }
        let token = text(&answer.is(200)["token"]);
        let agent = Identity::new(text(&ask["agent"]["type"]), text(&ask["agent"]["subject"]));
        let holder = Holder::new(&agent, ask["end_user"].as_str());
        let channel = serde_json::from_value(ask["channel"].clone()).unwrap();
        let verify = |enveloped| {
            let approval = Approval { holder: &holder, call: &call, channel, nonce: "n", enveloped };
            approval.verify(&token, &self.console.cosigner, self.now())
        };
        verify(false).unwrap();
        Some(verify(true).is_ok())
    }

    /// Adds an account and gives its token.
    pub fn account(&self, name: &str, role: &str) -> String {
        text(&self.admin("POST /accounts", json!({"name": name, "role": role})).is(200)["token"])
    }

    /// The cookie and the other half of a new session.
    pub fn log_in(&self, token: &str) -> (String, String) {
        let answer = self.send("POST /api/v1/login", &[], &json!({"token": token}));
        let cookie = answer.header("set-cookie").split(';').next().unwrap().to_owned();
        (cookie, text(&answer.is(200)["csrf"]))
    }

    /// The actor and action of each audit entry, oldest first.
    pub fn audited(&self) -> Vec<String> {
        let entries = self.get("/audit")["entries"].take();
        let line = |entry: &Value| format!("{} {}", text(&entry["actor"]), text(&entry["action"]));
        entries.as_array().unwrap().iter().rev().map(line).collect()
    }
}

pub struct Answer {
    pub status: u16,
    pub json: Value,
    headers: HeaderMap,
}

impl Answer {
    #[track_caller]
    pub fn is(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.json);
        self.json
    }

    #[track_caller]
    pub fn refuses(self, status: u16, words: &str) {
        let error = text(&self.is(status)["error"]);
        assert!(error.contains(words), "no {words:?} in {error:?}");
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

pub fn bot() -> Value {
    json!({"type": "bot", "subject": "/opt/bot"})
}

/// An ask about writing a file.
pub fn write(path: &str) -> Value {
    json!({
        "agent": bot(), "session": "one", "channel": "reply", "via": "anthropic", "tool": "write_file",
        "arguments": json!({"path": path}).to_string(), "footprint": {format!("path:{path}"): ["write"]},
        "reasons": ["write_under_read_only"], "why": ["it writes"],
        "needs_envelope": false, "needs_human": false, "wait_seconds": 0,
    })
}

/// An object with some members replaced.
pub fn with(object: &Value, changes: Value) -> Value {
    let mut object = object.clone();
    object.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    object
}

pub fn on_mcp(ask: &Value) -> Value {
    with(ask, json!({"channel": "mcp"}))
}

/// Waits for what happens in the background.
#[track_caller]
pub fn eventually(is_so: impl Fn() -> bool) {
    let tries = (0..1500).map(|_| std::thread::sleep(Duration::from_millis(20)));
    assert!(tries.into_iter().any(|()| is_so()), "it did not happen in 30 s");
}
