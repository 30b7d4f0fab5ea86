# The package of `make deb`.
load roots

@test "lintian finds no error" {
	need_command lintian
	lintian --fail-on error "$TOP/$DEB"
}

@test "apt installs it, with the manual and completion, and removes it" {
	debian_root "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)"
	install -m 644 "$TOP/$DEB" root/tmp/xperf.deb
	as_root 'apt-get -qq update; apt-get -qq install --no-install-recommends ./xperf.deb' >/dev/null
	works_for_a_user
	for page in "$TOP"/Documentation/*.md; do
		page=$(basename "$page" .md)
		zgrep -q '^\.TH' "root/usr/share/man/man${page##*.}/$page.gz"
	done
	[ -s root/usr/share/bash-completion/completions/xperf ]
	[ -s root/usr/share/zsh/vendor-completions/_xperf ]
	as_root 'dpkg --verify xperf; dpkg --purge xperf'
	[ -z "$(find root/usr -name '*xperf*')" ]
}
