//! A day of invented decision records from many proxies.

use fastrand::Rng;

const AGENTS: u64 = 1000;
/// Sessions that run at once, and the calls that each makes on average.
const SESSIONS: usize = 2000;
const SESSION_CALLS: u32 = 40;
const DAY_MS: i64 = 24 * 60 * 60 * 1000;

/// A share in a hundred, the tool, its class, its resource's shape, and how many such resources there are.
const CALLS: &[(u32, &str, &str, &str, u64)] = &[
    (45, "Read", "read", "path absolute source-code", 5_000_000),
    (20, "Edit", "write", "path absolute source-code", 5_000_000),
    (20, "Bash", "execute", "path relative", 500_000),
    (10, "WebFetch", "network-egress", "host name", 5000),
    (4, "send_email", "network-egress", "recipient email", 50_000),
    (1, "Read", "read", "path relative secret", 500),
];
/// A share in a hundred, and the fields that the filter's verdict sets.
const VERDICTS: &[(u32, &str)] = &[
    (90, r#""reasons":[],"score":0.0,"verb":"allow","stage":"none""#),
    (4, r#""reasons":["undeclared_data_class"],"score":0.5,"verb":"allow","stage":"drift""#),
    (4, r#""reasons":["SCOPE_VIOLATION"],"unlicensed":["provenance"],"score":0.0,"verb":"ask","stage":"scope""#),
    (2, r#""reasons":["undeclared_tool","undeclared_tool_class"],"score":0.9,"verb":"deny","stage":"drift""#),
];

pub struct Fleet {
    random: Rng,
    sessions: Vec<u64>,
    time: i64,
    pause: i64,
}

impl Fleet {
    /// So many records fill the day that ends at these Unix seconds.
    pub fn new(end: u64, records: i64) -> Self {
        let mut random = Rng::with_seed(9);
        let sessions = Vec::from_iter((0..SESSIONS).map(|_| random.u64(..)));
        Self { random, sessions, time: end.cast_signed() * 1000 - DAY_MS, pause: DAY_MS / records }
    }

    /// The next line of an access log, with one record.
    pub fn line(&mut self) -> String {
        self.time += self.pause;
        let Self { random, time, .. } = self;
        let mut session = 0;
        if let Some(running) = self.sessions.get_mut(random.usize(..SESSIONS)) {
            *running = if random.u32(..SESSION_CALLS) == 0 { random.u64(..) } else { *running };
            session = *running;
        }
        let (_, tool, class, shape, resources) = pick(random, CALLS, |it| it.0);
        let (_, verdict) = pick(random, VERDICTS, |it| it.0);
        let (agent, id, call, hash) =
            (session % AGENTS, random.u128(..), random.u64(..), random.u64(..resources.max(1)));
        let (via, hash) = (if random.u8(..5) == 0 { "mcp" } else { "anthropic" }, hash + (resources << 32));
        // These agents reach their model some other way, so nothing is missing.
        let agent = if via == "mcp" { agent + AGENTS } else { agent };
        let record = format!(
            r#"{{"time":{time},"via":"{via}","call_id":"toolu_{call:024}","identity":{{"id":"{agent:016x}","type":"workload","subject":"spiffe://cluster.local/ns/agents/sa/agent-{agent}"}},"descriptor":"agent-{agent}","tool":"{tool}","classes":["{class}"],{verdict},"threshold":null,"mode":"enforce","enforced":true,"severity":"info","id":"{id:032x}","session":"{session:016x}","call":"{call:016x}","touches":[{{"class":"{class}","shape":"{shape}","hash":"{hash:016x}"}}]}}"#
        );
        format!("{{\"proxy\":\"pod-{agent}\",\"decisions\":{:?}}}\n", format!("[{record}]"))
    }
}

fn pick<T: Copy + Default>(random: &mut Rng, rows: &[T], share: impl Fn(&T) -> u32) -> T {
    let (drawn, mut sum) = (random.u32(..100), 0);
    let is_drawn = |row: &&T| {
        sum += share(row);
        drawn < sum
    };
    rows.iter().find(is_drawn).copied().unwrap_or_default()
}
