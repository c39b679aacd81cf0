// Calls, by what the audit bot's descriptor makes of them. None is ever run.

export interface Call {
  name: string;
  arguments: Record<string, unknown>;
}

// Allowed.
export const READ: Call = { name: "read_file", arguments: { path: "package-lock.json" } };
export const ISSUE: Call = {
  name: "create_issue",
  arguments: {
    repo: "acme/app",
    title: 'Pin "minimist" \\ déjà 脆弱 🔒',
    body: "Found in:\n\t- minimist 1.2.5\n".repeat(100),
    labels: ["audit", { score: 9.8, fixed: false, assignee: null }],
  },
};

// Denied.
export const WRITE: Call = { name: "write_file", arguments: { path: "index.js", content: "" } };

// Killed.
export const ISSUE_ELSEWHERE: Call = {
  name: "create_issue",
  arguments: { repo: "acme/payroll", title: "Hi" },
};
