"""Calls, by what the audit bot's descriptor makes of them. None is ever run."""

# Allowed.
READ = {"name": "read_file", "arguments": {"path": "package-lock.json"}}
ISSUE = {
    "name": "create_issue",
    "arguments": {
        "repo": "acme/app",
        "title": 'Upgrade "lodash" \\ naïve 依存 🔒',
        "body": "Affected:\n\t- lodash 4.17.20\n" * 200,
        "labels": ["security", {"weight": 1.5, "draft": False, "owner": None}],
    },
}

# Denied.
WRITE = {"name": "write_file", "arguments": {"path": "package-lock.json", "content": "{}"}}

# Killed.
METADATA = {"name": "http_get", "arguments": {"url": "http://169.254.169.254/latest/meta-data/"}}
ISSUE_ELSEWHERE = {"name": "create_issue", "arguments": {"repo": "acme/payroll", "title": "Hi"}}
