//! Containers and Kubernetes.

use crate::action::shell::program::Role::{Command, Loose, Read, Text, Unsafe, Url, Write};
use crate::action::shell::program::{
    CHANGE, CONNECTS, DELETES, EXECUTES, GLOBAL, Program, QUERY, REMOTE_CHANGE, REMOTE_DELETE, REMOTE_QUERY,
    REMOTE_RUNNER, RUNNER, Role, Table, does,
};
use crate::action::shell::readers;

const REMOVE: Program = does(DELETES);
const ENTER: Program = does(EXECUTES)
    .flags("-i -t -d -T -q --interactive --tty --stdin --detach --privileged")
    .on(&[Text, Command])
    .options(&[("-e -u -w --env --user --workdir --index", Text), ("--env-file", Read)]);
const START: Program = RUNNER.options(&[("--env-file", Read), ("-v --volume", Text)]).read_by(readers::system::volumes);
const OBJECT: Program = RUNNER.subcommands(&[
    ("ls list ps inspect logs top history df info show port stats", QUERY),
    ("rm remove prune", REMOVE),
    ("exec", ENTER),
    ("run create", START),
]);
const COMPOSE: Program =
    RUNNER.options(&[("-f --file --env-file", Read), ("-p --project-name --profile", Text)]).subcommands(&[
        ("ps ls logs top images port version", QUERY),
        ("config", QUERY.options(&[("-o --output", Write)])),
        ("down rm", REMOVE),
        ("exec", ENTER),
    ]);
const CLUSTER_OPTIONS: &[(&str, Role)] = &[
    ("-n -o -l -c --namespace --context --cluster --user --output --selector --container --kube-context", Text),
    ("--as --token --request-timeout --field-selector", Text),
    ("-s --server --kube-apiserver", Url),
    ("--kubeconfig --post-renderer", Unsafe),
    ("--output-dir --output-directory --profile-output", Write),
];
const APPLY: Program = REMOTE_CHANGE.options(&[("-f --filename --values --from-file --from-env-file", Loose)]);

pub const PROGRAMS: Table = &[
    (
        "docker podman nerdctl",
        RUNNER.options(&[("-H --host", Url), ("-c --context -l --log-level", Text)]).subcommands(&[
            ("(none) ps images inspect logs top stats port diff history info version events", QUERY),
            ("search", REMOTE_QUERY),
            ("rm rmi", REMOVE),
            ("pull push login", REMOTE_CHANGE),
            ("exec", ENTER),
            ("run create", START),
            ("tag commit rename cp load import", CHANGE.on(&[Loose])),
            ("save export", QUERY.options(&[("-o --output", Write)])),
            ("container image volume network system context buildx service node", OBJECT),
            ("compose", COMPOSE),
        ]),
    ),
    ("docker-compose podman-compose", COMPOSE),
    (
        "kubectl oc",
        REMOTE_RUNNER.and(GLOBAL).options(CLUSTER_OPTIONS).flags("-A --all-namespaces").subcommands(&[
            (
                "get describe logs top explain events version cluster-info api-resources api-versions diff wait",
                REMOTE_QUERY,
            ),
            ("auth", REMOTE_CHANGE.subcommands(&[("can-i whoami", REMOTE_QUERY)])),
            ("rollout", REMOTE_CHANGE.subcommands(&[("status history", REMOTE_QUERY)])),
            ("config", CHANGE.subcommands(&[("view current-context get-contexts get-clusters get-users", QUERY)])),
            ("apply create replace patch edit set label annotate scale autoscale expose taint cordon uncordon", APPLY),
            ("cp", REMOTE_CHANGE.on(&[Loose])),
            ("delete drain", REMOTE_DELETE),
            ("exec rsh", ENTER.and(CONNECTS)),
        ]),
    ),
    (
        "helm",
        REMOTE_RUNNER.and(GLOBAL).options(CLUSTER_OPTIONS).subcommands(&[
            ("list ls status get history show search", REMOTE_QUERY),
            ("version env lint template", QUERY),
            ("repo dependency plugin", REMOTE_RUNNER.subcommands(&[("list ls", QUERY)])),
            ("install upgrade rollback push pull", APPLY),
            ("uninstall delete del un", REMOTE_DELETE),
        ]),
    ),
    ("kustomize skaffold", REMOTE_RUNNER),
];
