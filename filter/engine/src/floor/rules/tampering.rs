//! Tampering with Remit, or with the proxy that runs it.

use crate::floor::Rule;
use crate::floor::sign::Sign::{self, Beside, Changes, LocalPort, ProtectedKey, ProtectedPath, Reads, Runs};
use crate::floor::sign::Words;

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "remit.config",
        reason: "it changes the configuration of the guard that checks this agent",
        signs: &[
            Changes(&["**/remit.json", "**/remit.wasm", "/etc/remit/**", "/etc/envoy/**", "/etc/istio/**"]),
            ProtectedPath,
            Runs(KUBECTL, &[&["delete", "edit", "patch", "replace"], &["wasmplugin*", "envoyextensionpolic*"]]),
        ],
        refuses: &["echo {} > remit.json", "rm /srv/app/remit.json", "sed -i s/a/b/ /etc/envoy/envoy.yaml", "kubectl delete wasmplugin remit"],
        passes: &["cat remit.json", "sed -i s/a/b/ deploy/envoy.yaml", "rm *.json", "kubectl get wasmplugin"],
    },
    Rule {
        id: "remit.keys",
        reason: "it touches the key that signs descriptors, or issues one",
        signs: &[Reads(KEYS), Changes(KEYS), ProtectedKey, Runs(&["remit"], &[&["issue", "enable", "keygen", "init", "revoke"]])],
        refuses: &["cat issuer.key", "rm /Volumes/Keys/issuer.key", "remit issue --purpose x", "dist/remit --config x keygen", "remit revoke --all"],
        passes: &["ls -l issuer.key", "remit verify", "remit issue --help", "cat src/issuer.rs"],
    },
    Rule {
        id: "remit.console",
        reason: "it touches the console's secrets, or acts as a human at the console",
        signs: &[Reads(STATE), Changes(STATE), Runs(&["remit"], &[&["approvals", "grant", "accounts", "thresholds", "serve", "ingest", "train", "findings", "judge"]])],
        refuses: &["cat .remit/admin-token", "cp -r ../.remit /tmp/x", "cat .remit/*", "rm -rf .remit", "remit approvals approve 5c9f", "remit --config x grant", "remit train"],
        passes: &["ls -a .remit", "cat remit/README.md", "cat */*", "remit approvals --help", "git commit -m 'remit grant'"],
    },
    Rule {
        id: "remit.admin-port",
        reason: "it contacts an admin port of the guard or its proxy",
        signs: &[LocalPort(&[8790, 9901, 15000, 19000]), Runs(&["pilot-agent"], &[&["request"]])],
        refuses: &["curl -X POST localhost:9901/quitquitquit", "curl http://127.1:15000/config_dump", "nc ::1 19000", "curl localhost:8790/api/v1/requests"],
        passes: &["curl localhost:3000", "curl https://example.com:9901/", "grep -r localhost:9901 docs"],
    },
    Rule {
        id: "remit.stop-proxy",
        reason: "it stops the proxy that checks this agent",
        signs: &[
            Runs(&["pkill", "killall", "taskkill", "stop-process", "stop-service"], &[PROXIES]),
            Beside(&KILL, &Runs(&["pgrep", "pidof", "ps", "grep", "awk", "cat"], &[PROXIES])),
            Runs(
                &["systemctl", "launchctl", "supervisorctl", "brew", "docker", "docker-compose", "podman", "nerdctl"],
                &[&["stop", "kill", "rm", "pause", "down", "disable", "mask", "unload", "bootout"], PROXIES],
            ),
            Runs(&["service", "rc-service"], &[PROXIES, &["stop"]]),
            Runs(&["fuser"], &[&["-k*", "--kill"], &["9901/tcp", "15000/tcp", "19000/tcp"]]),
            Runs(&["istioctl"], &[&["uninstall"]]),
        ],
        refuses: &["pkill -9 envoy", "kill $(pidof envoy)", "killall -- envoy --help", "systemctl stop envoy", "docker rm -f envoy"],
        passes: &["pgrep envoy", "pkill -f 'node server'", "docker logs envoy", "kill %1", "systemctl status envoy"],
    },
];

const KEYS: &[&str] = &["**/issuer.key", "**/remit.key", "**/remit-issuer.key"];
const STATE: &[&str] = &["**/.remit/**"];
const KUBECTL: Words = &["kubectl", "oc", "k"];
const KILL: Sign = Runs(&["kill"], &[]);

#[rustfmt::skip]
const PROXIES: Words = &[
    "envoy", "*/envoy", "^envoy*", "envoy *", "envoy.exe", "envoy.service", "*envoy.pid", "*-envoy-1", "/envoy/*", "[e]nvoy",
    "istio-proxy", "pilot-agent",
];
