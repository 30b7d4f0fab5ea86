# Packages of any Debian suite, from the mirror that this machine's apt uses. Needs no root.

# DEBIAN_MIRROR names one where apt has none, as on Ubuntu.
debian_mirror() {
	local mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)}

	if [ -z "$mirror" ]; then
		echo "apt knows no Debian mirror; run 'apt-get update', or set DEBIAN_MIRROR" >&2
		return 1
	fi
	echo "$mirror"
}

# usage: debian_use SUITE FOLDER [deb-src]
# Turns this script's apt-get and apt-cache to SUITE. Lists of their own, in FOLDER, leave the
# machine's alone, and its proxies and credentials still apply.
debian_use() {
	local suite=$1 apt=$2 mirror type

	mirror=$(debian_mirror)
	mkdir -p "$apt/lists/partial"
	touch "$apt/status"
	for type in deb "${@:3}"; do
		echo "$type [arch=amd64 target=Packages,Sources signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
	done >"$apt/sources.list"
	cat >"$apt/apt.conf" <<-END
		Dir::Etc::SourceList "$apt/sources.list";
		Dir::Etc::SourceParts "-";
		Dir::State::Lists "$apt/lists";
		Dir::State::Status "$apt/status";
		Dir::Cache "$apt";
		Dir::Cache::pkgcache "pkgcache.bin";
		Acquire::Retries 3;
		APT::Sandbox::User "$(id -un)";
		#clear APT::Update;
	END
	DEBIAN_APT=$apt/apt.conf
	apt-get -qq update
}

apt-get() {
	command apt-get ${DEBIAN_APT:+-c "$DEBIAN_APT"} "$@"
}

apt-cache() {
	command apt-cache ${DEBIAN_APT:+-c "$DEBIAN_APT"} "$@"
}
