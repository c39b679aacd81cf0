//! Asks `diskutil` about the volume under a folder.

use std::path::Path;
use std::process::Command;

use super::Unfit;

pub fn admit(folder: &Path) -> Result<(), Unfit> {
    // Absolute paths, so that PATH cannot choose who answers.
    let usage = output(Command::new("/bin/df").arg("-P").arg(folder))?;
    let info = output(Command::new("/usr/sbin/diskutil").args(["info", disk(&usage)?]))?;
    judge(&info)
}

fn output(command: &mut Command) -> Result<String, Unfit> {
    let program = command.get_program().display().to_string();
    let failed = |cause: String| Unfit::Unconfirmed(format!("{program}: {cause}"));
    match command.env_clear().output() {
        Ok(done) if done.status.success() => Ok(String::from_utf8_lossy(&done.stdout).into()),
        Ok(done) => Err(failed(done.status.to_string())),
        Err(error) => Err(failed(error.to_string())),
    }
}

fn disk(usage: &str) -> Result<&str, Unfit> {
    let row = usage.lines().nth(1).unwrap_or_default();
    row.split(' ')
        .next()
        .filter(|device| device.starts_with("/dev/disk"))
        .ok_or_else(|| Unfit::Unconfirmed("it is not on a local disk".into()))
}

fn judge(info: &str) -> Result<(), Unfit> {
    let field = |name: &str| {
        let mut fields = info.lines().filter_map(|line| line.split_once(':'));
        fields.find_map(|(key, value)| (key.trim() == name).then(|| value.trim()))
    };
    // Hardware encryption with no password shows as "Encrypted: Yes" beside "FileVault: No".
    match (field("Mount Point"), field("FileVault").or(field("Encrypted"))) {
        (Some(point), _) if point == "/" || point.starts_with("/System/Volumes/") => Err(Unfit::Boot),
        (Some(_), Some("Yes")) => Ok(()),
        _ => Err(Unfit::Unconfirmed("diskutil does not report it so".into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn volume(point: &str, fields: &str) -> Result<(), Unfit> {
        judge(&format!("   Mount Point:        {point}\n\n   {fields}\n"))
    }

    #[test]
    fn admits_only_a_volume_that_a_password_protects() {
        assert_eq!(volume("/Volumes/Keys", "FileVault:   Yes"), Ok(()));
        assert_eq!(volume("/Volumes/Keys", "Encrypted:   Yes"), Ok(()));
        for fields in ["", "Encrypted: Yes\n FileVault: No (Encrypted at rest)"] {
            let answer = volume("/Volumes/Keys", fields);
            assert!(matches!(answer, Err(Unfit::Unconfirmed(_))), "{fields}");
        }
    }

    #[test]
    fn refuses_both_halves_of_the_boot_volume() {
        for point in ["/", "/System/Volumes/Data"] {
            assert_eq!(volume(point, "FileVault: Yes"), Err(Unfit::Boot));
        }
    }

    #[test]
    fn asks_only_about_local_disks() {
        let usage = |device| format!("Filesystem 512-blocks\n{device} 100 /Volumes/Keys\n");
        assert_eq!(disk(&usage("/dev/disk5s1")), Ok("/dev/disk5s1"));
        assert!(disk(&usage("//ada@nas/keys")).is_err());
    }
}
