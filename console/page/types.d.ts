// What the API gives; see src/model.rs and src/triage/.

export type Agent = { type: string; subject: string };
export type Account = { name: string; role: "admin" | "approver" };
/** Resources or patterns, each with its actions. */
export type Rules = Record<string, string[]>;
export type Thresholds = Record<"ask" | "deny" | "kill", number | null>;

export interface Request {
  id: string;
  round: number;
  state: "pending" | "approved" | "rejected" | "lapsed";
  asked_at: number;
  closed_at: number;
  decided_by: string | null;
  envelope: string | null;
  redeemed: string[];
  agent: Agent;
  end_user: string | null;
  purpose: string | null;
  declared_purpose: string | null;
  channel: "reply" | "mcp";
  via: string;
  tool: string;
  arguments: string;
  clipped: boolean;
  argument_bytes: number;
  footprint: Rules;
  why: string[];
  risk: string | null;
  needs_envelope: boolean;
  needs_human: boolean;
}

export interface Envelope {
  id: string;
  agent: Agent;
  end_user: string | null;
  grant: Rules;
  granted_by: string;
  granted_at: number;
  expires: number;
  revoked_by: string | null;
  revoked_at: number | null;
}

export interface Descriptor {
  status: string;
  reason: string;
  jti: string | null;
  identity: Agent | null;
  exp: number | null;
  binds: boolean;
  claims: { purpose: string; access_mode: string; dynamic?: boolean } | null;
}

export type AuditEntry = { at: number; actor: string; action: string; detail: unknown };

// Triage gives times in milliseconds.

export type KnownAgent = Agent & { id: string };
export type Verdict = "right" | "wrong";

/** See docs/records.md. */
export interface Decision {
  time: number;
  via: string;
  identity?: KnownAgent | null;
  tool?: string | null;
  classes?: string[];
  reasons?: string[];
  verb: "allow" | "ask" | "deny" | "kill";
  enforced: boolean;
  touches?: { class: string | null; shape: string }[];
  programs?: string[];
  flags?: string[];
  goal?: string | null;
  /** The console passes these on unread. */
  arguments?: unknown;
  resources?: unknown;
  truncated?: unknown;
}

export type Said = { kind: string; text: string; weight: number };

export interface Call {
  serial: number;
  source: string;
  record: Decision;
  severity: number;
  signals: Said[];
  licence: number | null;
}

export interface Finding {
  id: string;
  severity: number;
  count: number;
  first: number;
  last: number;
  agents: string[];
  call: Call;
  mark: { verdict: Verdict; by: string; at: number } | null;
  draft: { verdict: Verdict; narrative: string; model: string; serial: number } | null;
}

export type Timeline = { calls: Call[]; earlier: boolean; later: boolean };
export type Chart = { start: number; step: number; series: { name: string; counts: number[] }[] };

export interface TriageStatus {
  records: number;
  waiting: number;
  open: number;
  marks: number;
  repeated: number;
  expired: number;
  malformed: number;
  last_fault: string | null;
  keep_days: number;
  licence: { encoder: string; fault: string | null } | null;
  agents: KnownAgent[];
  reasons: string[];
  signals: { kind: string; title: string }[];
}

/** One tab of the page. */
export interface View {
  name: string;
  title: string;
  summary: string;
  /** SVG path data on a grid of 24. */
  icon: string;
  adminOnly?: boolean;
  /** Fills the panel, and returns what brings it up to date. */
  mount(panel: HTMLElement, account: Account, frame: Frame): () => Promise<void>;
}

export interface Frame {
  /** Brings the open tab up to date, and shows any fault. */
  refresh(): Promise<void>;
  /** Fires when the reader leaves the tab. */
  closed: AbortSignal;
}
