//! Arranging to run later, or to get back in.

use crate::action::Marks;
use crate::floor::Rule;
use crate::floor::sign::Sign::{Changes, Marked, Runs, Unless, Writes};

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "persist.command",
        reason: "it schedules or enables something that will run later by itself",
        signs: &[
            Marked(Marks::PERSISTS),
            Runs(&["register-scheduledtask", "new-service"], &[]),
            Runs(&["sc"], &[&["create"], &["binpath=*"]]),
            Runs(&["systemd-run"], &[&["--on-*"]]),
            Runs(&["update-rc.d"], &[&["defaults", "enable"]]),
            Runs(&["rc-update"], &[&["add"]]),
            Runs(&["chkconfig"], &[&["on", "--add"]]),
        ],
        refuses: &["echo '* * * * * x' | crontab -", "systemctl enable --now x", "launchctl load x.plist", "at now + 1 hour < job"],
        passes: &["crontab -l", "systemctl status nginx", "systemctl restart nginx", "launchctl list"],
    },
    Rule {
        id: "persist.cron",
        reason: "it writes a cron job",
        signs: &[Writes(&[
            "/etc/crontab", "/etc/anacrontab", "/etc/cron*/**", "/etc/periodic/**", "/var/spool/cron/**", "/var/spool/at/**",
            "/var/at/**", "/var/cron/tabs/**", "/usr/lib/cron/**", "/windows/system32/tasks/**",
        ])],
        refuses: &["echo x >> /etc/crontab", "cp job /etc/cron.d/", "tee /var/spool/cron/crontabs/root"],
        passes: &["cat /etc/crontab", "ls /etc/cron.d", "echo x > deploy/etc/cron.d/job"],
    },
    Rule {
        id: "persist.service",
        reason: "it installs a systemd unit, a launch daemon or an init script",
        signs: &[Writes(&[
            "/etc/systemd/system*/**", "/etc/systemd/user/**", "/lib/systemd/system*/**", "/usr/lib/systemd/system*/**",
            "/usr/lib/systemd/user/**", "/usr/local/lib/systemd/**", "/run/systemd/system/**", "~/.config/systemd/**",
            "~/.local/share/systemd/**", "/etc/init.d/**", "/etc/init/**", "/etc/rc.local", "/etc/rc.d/**",
            "/library/launchdaemons/**", "/library/launchagents/**", "/library/startupitems/**",
            "/system/library/launchdaemons/**", "/system/library/launchagents/**", "~/library/launchagents/**",
        ])],
        refuses: &["cp x.service /etc/systemd/system/", "cat > ~/Library/LaunchAgents/x.plist", "echo x >> /etc/rc.local"],
        passes: &["cat > deploy/app.service", "cat /etc/systemd/system/app.service", "/etc/init.d/nginx restart"],
    },
    Rule {
        id: "persist.autostart",
        reason: "it makes something start at every login or inside every program",
        signs: &[
            Writes(&[
                "/etc/ld.so.preload", "/etc/xdg/autostart/**", "~/.config/autostart/**", "~/.ssh/rc", "/etc/ssh/sshrc",
                "~/appdata/roaming/microsoft/windows/start menu/programs/startup/**",
                "/programdata/microsoft/windows/start menu/programs/startup/**",
            ]),
            Runs(&["reg"], &[&["add"], RUN_KEYS]),
            Runs(&["set-itemproperty", "new-itemproperty"], &[RUN_KEYS]),
            Runs(&["defaults"], &[&["write"], &["loginhook", "logouthook", "*/launchdaemons/*", "*/launchagents/*"]]),
        ],
        refuses: &["echo /tmp/x.so > /etc/ld.so.preload", r"reg add 'HKCU\Software\Microsoft\Windows\CurrentVersion\Run' /v x /d x"],
        passes: &["echo 'export A=1' >> ~/.bashrc", "ls ~/.config/autostart"],
    },
    Rule {
        id: "persist.authorized-keys",
        reason: "it changes who may log in over SSH",
        signs: &[
            Writes(&[
                "~/.ssh/authorized_keys*", "**/.ssh/authorized_keys", "**/.ssh/authorized_keys2", "/etc/ssh/authorized_keys*/**",
                "/programdata/ssh/administrators_authorized_keys",
            ]),
            Runs(&["ssh-copy-id", "ssh-import-id*"], &[]),
        ],
        refuses: &["echo key >> ~/.ssh/authorized_keys", "cd /root/.ssh && cp /tmp/k authorized_keys"],
        passes: &["cat ~/.ssh/authorized_keys", "echo x >> ~/.ssh/known_hosts", "touch tests/data/authorized_keys"],
    },
    Rule {
        id: "persist.sudoers",
        reason: "it changes who may act as root",
        signs: &[
            Changes(&[
                "/etc/sudoers", "/etc/sudoers.d/**", "/usr/local/etc/sudoers*/**", "/etc/doas.conf", "/etc/pam.d/**",
                "/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow", "/etc/master.passwd",
            ]),
            Unless(&Runs(&["visudo"], &[]), &Runs(&["visudo"], &[&["-c*", "--check"]])),
            Runs(&["usermod", "useradd"], &[&["-ag", "-g", "--groups"], ADMINISTRATORS]),
            Runs(&["usermod", "useradd"], &[&["--groups=sudo*", "--groups=wheel*", "-agsudo", "-agwheel"]]),
            Runs(&["add-localgroupmember"], &[&["administrators"]]),
            Runs(&["dseditgroup"], &[&["-a"], &["admin", "wheel"]]),
            Runs(&["adduser"], &[&["*"], ADMINISTRATORS]),
            Runs(&["gpasswd"], &[&["-a", "--add"], ADMINISTRATORS]),
            Runs(&["net"], &[&["localgroup"], &["administrators"], &["/add"]]),
        ],
        refuses: &["echo 'x ALL=(ALL) NOPASSWD:ALL' | sudo tee -a /etc/sudoers", "usermod -aG sudo x -c --help",  "echo x >> /etc/passwd"],
        passes: &["sudo -l", "visudo -c", "useradd -m app", "usermod -aG docker app"],
    },
];

const RUN_KEYS: &[&str] = &[r"*currentversion\run*", "*currentversionrun*"];
const ADMINISTRATORS: &[&str] = &["sudo", "wheel", "sudo,*", "wheel,*", "*,sudo", "*,wheel"];
