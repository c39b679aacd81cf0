//! Pieces of Kubernetes objects.

use remit_proxy::resource::with;
use serde_json::{Value, json};

/// The Secret from which a proxy gets the variables that the filter needs.
pub const FILTER_SECRET: &str = "remit-filter";

/// `kind` is an API version and a kind, such as `apps/v1 Deployment`. An empty `namespace` is none.
pub fn object(kind: &str, namespace: &str, name: &str, members: Value) -> Value {
    let (version, kind) = kind.split_once(' ').unwrap_or(("v1", kind));
    let labels = json!({"app.kubernetes.io/part-of": "remit"});
    let metadata = json!({"name": name, "namespace": (!namespace.is_empty()).then_some(namespace), "labels": labels});
    with(json!({"apiVersion": version, "kind": kind, "metadata": metadata}), members)
}

pub fn labelled(mut object: Value, key: &str, value: &str) -> Value {
    if let Some(Value::Object(labels)) = object.pointer_mut("/metadata/labels") {
        labels.insert(key.into(), value.into());
    }
    object
}

/// A NetworkPolicy's peer: the pods with these labels in one namespace.
pub fn pods(namespace: &str, labels: Value) -> Value {
    json!({
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "podSelector": {"matchLabels": labels},
    })
}

/// A NetworkPolicy's TCP ports.
pub fn ports(numbers: impl IntoIterator<Item = u16>) -> Value {
    numbers.into_iter().map(|port| json!({"port": port})).collect()
}

/// A proxy container's `env`, if the filter needs any.
pub fn secret_variables(names: &[String]) -> Option<Value> {
    let variable = |name| json!({"name": name, "valueFrom": {"secretKeyRef": {"name": FILTER_SECRET, "key": name}}});
    (!names.is_empty()).then(|| names.iter().map(variable).collect())
}

pub fn service(namespace: &str, name: &str, port_name: &str, port: u16) -> Value {
    let spec = json!({"selector": {"app": name}, "ports": [{"name": port_name, "port": port}]});
    object("Service", namespace, name, json!({"spec": spec}))
}

/// One unprivileged pod with a volume of `size` at `/data`. `labels` are the pod's, beside `app`.
pub fn stateful(namespace: &str, name: &str, labels: Value, size: &str, container: Value) -> Value {
    const NOBODY: u32 = 65534;
    let common = json!({
        "name": name,
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
        "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
    });
    let pod = json!({
        "automountServiceAccountToken": false,
        "securityContext": {
            "runAsNonRoot": true, "runAsUser": NOBODY, "fsGroup": NOBODY, "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [with(common, container)],
    });
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}});
    let spec = json!({
        "serviceName": name,
        "selector": {"matchLabels": {"app": name}},
        "template": {"metadata": {"labels": with(json!({"app": name}), labels)}, "spec": pod},
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
    });
    object("apps/v1 StatefulSet", namespace, name, json!({"spec": spec}))
}

/// Reads a DNS label, which most objects' names are.
pub fn name(typed: &str) -> Result<String, &'static str> {
    let name = typed.trim().to_ascii_lowercase();
    is_word(&name, "-").then_some(name).ok_or("expected at most 63 letters, digits and inner hyphens")
}

pub fn domain(typed: &str) -> Result<String, &'static str> {
    let labels: Result<Vec<_>, _> = typed.trim().trim_end_matches('.').split('.').map(name).collect();
    Ok(labels.map_err(|_| "expected a DNS name")?.join("."))
}

pub fn label(typed: &str) -> Result<(String, String), &'static str> {
    let parts = typed.split_once('=').map(|(key, value)| (key.trim(), value.trim()));
    let is_key = |key: &str| match key.split_once('/') {
        Some((prefix, key)) => domain(prefix).as_deref() == Ok(prefix) && is_word(key, "-_."),
        None => is_word(key, "-_."),
    };
    let parts = parts.filter(|(key, value)| is_key(key) && is_word(value, "-_."));
    parts.map(|(key, value)| (key.into(), value.into())).ok_or("expected one label, such as app=audit-bot")
}

fn is_word(text: &str, inner: &str) -> bool {
    let is_plain = |it: char| it.is_ascii_alphanumeric();
    let has_plain_ends = text.starts_with(is_plain) && text.ends_with(is_plain);
    text.len() < 64 && has_plain_ends && text.chars().all(|it| is_plain(it) || inner.contains(it))
}
