// What the API gives; see src/model.rs.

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

/** One tab of the page. */
export interface View {
  name: string;
  title: string;
  summary: string;
  /** SVG path data on a grid of 24. */
  icon: string;
  adminOnly?: boolean;
  /** Fills the panel, and returns what brings it up to date. */
  mount(panel: HTMLElement, account: Account): () => Promise<void>;
}
