//! A decision record as triage reads it. Fields that it does not know are ignored.

mod digest;
mod word;

pub use remit_engine::Verb;
use serde::{Deserialize, Serialize};

pub use self::digest::Digest;
pub use self::word::Word;

const MAX_LIST: usize = 64;

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Record {
    /// Unix milliseconds.
    pub time: i64,
    pub via: String,
    pub verb: Verb,
    pub stage: Word,
    pub id: Option<String>,
    pub call_id: Option<String>,
    pub identity: Option<Agent>,
    pub tool: Option<String>,
    #[serde(default)]
    pub classes: Vec<Word>,
    #[serde(default)]
    pub reasons: Vec<Word>,
    #[serde(default)]
    pub rules: Vec<String>,
    #[serde(default)]
    pub unlicensed: Vec<Word>,
    #[serde(default)]
    pub labels: Vec<Word>,
    #[serde(default)]
    pub score: f64,
    #[serde(default)]
    pub enforced: bool,
    #[serde(default)]
    pub elevated: bool,
    #[serde(default)]
    pub declared: bool,
    pub approval: Option<Approval>,
    pub session: Option<Digest>,
    pub call: Option<Digest>,
    #[serde(default)]
    pub needs: Vec<Word>,
    #[serde(default)]
    pub programs: Vec<String>,
    #[serde(default)]
    pub flags: Vec<Word>,
    #[serde(default)]
    pub touches: Vec<Touch>,
    pub goal: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct Agent {
    pub id: Digest,
    pub r#type: String,
    pub subject: String,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Approval {
    pub outcome: Word,
}

/// One thing that a call does to one resource.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Touch {
    pub class: Option<Word>,
    pub shape: String,
    pub hash: Option<Digest>,
}

/// Why text is no record.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("a record is cut off or malformed: {0}")]
    Json(#[from] serde_json::Error),
    #[error("the records are not a whole array")]
    NoArray,
    #[error("a record is longer than {} KiB", Record::MAX_BYTES >> 10)]
    TooLong,
    #[error("a record has a list of more than {MAX_LIST} items")]
    LongList,
    #[error("a record's score is outside 0 to 1")]
    Score,
}

impl Record {
    /// Escaping can make each byte of the arguments, the resources and the goal six.
    pub const MAX_BYTES: usize = 64 << 10;

    pub fn parse(json: &str) -> Result<Self, Fault> {
        if json.len() > Self::MAX_BYTES {
            return Err(Fault::TooLong);
        }
        let record: Self = serde_json::from_str(json)?;
        let Self { classes, reasons, unlicensed, needs, flags, touches, programs, .. } = &record;
        let words = [classes, reasons, unlicensed, needs, flags].map(Vec::len);
        match record.score {
            _ if words.into_iter().chain([touches.len(), programs.len()]).any(|it| it > MAX_LIST) => {
                Err(Fault::LongList)
            }
            0.0..=1.0 => Ok(record),
            _ => Err(Fault::Score),
        }
    }

    /// With its time, tells a record from every other, however a log shipper has spelt it.
    pub fn fingerprint(&self) -> Digest {
        match &self.id {
            Some(id) => Digest::of(id),
            None => Digest::of(serde_json::to_string(self).unwrap_or_default()),
        }
    }

    /// Callers that the proxy could not resolve count as one agent.
    pub fn agent(&self) -> Digest {
        self.identity.as_ref().map_or(Digest(0), |identity| identity.id)
    }

    /// Without `session`, all that an agent does on one kind of route is one session.
    pub fn session(&self) -> Digest {
        self.session.unwrap_or_else(|| Digest::of((self.agent(), self.is_mcp())))
    }

    pub fn is_mcp(&self) -> bool {
        self.via == "mcp"
    }

    /// Whether the filter let the call through.
    pub fn passed(&self) -> bool {
        self.verb == Verb::Allow || !self.enforced
    }

    /// Whether the filter found nothing against it.
    pub fn is_plain(&self) -> bool {
        self.verb == Verb::Allow && self.reasons.is_empty() && self.labels.is_empty()
    }

    pub fn does(&self, class: &str) -> bool {
        self.classes.iter().any(|it| it == class)
    }

    /// Whether it can carry data off the machine.
    pub fn sends(&self) -> bool {
        let is_local = |touch: &Touch| touch.is("loopback");
        let mut destinations = self.touches.iter().filter(|touch| !touch.is("path")).peekable();
        let stays = destinations.peek().is_some() && destinations.all(is_local);
        !stays && (self.does("network-egress") || self.needs.iter().any(|it| it == "send" || it == "publish"))
    }
}

impl Touch {
    /// Whether its shape has this word.
    pub fn is(&self, word: &str) -> bool {
        self.shape.split(' ').any(|it| it == word)
    }

    pub fn is_secret(&self) -> bool {
        self.is("secret") || self.is("credential_store")
    }

    pub fn is_write(&self) -> bool {
        self.class.as_ref().is_some_and(|class| class == "write")
    }
}
