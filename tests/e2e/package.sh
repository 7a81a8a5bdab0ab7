#!/usr/bin/env bash
# The two packages and `cmake --install`, for an ordinary user, beside Debian's Slurm and MPIs.
# shellcheck disable=SC2016 # The user's shell expands them.
own_network=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/support/cluster.sh
source "$source_dir/tests/support/cluster.sh"

chmod 755 "$work"
chown nobody "$HOME" "$TMPDIR"
as_user() { (cd "$HOME" && setpriv --reuid nobody --regid nogroup --clear-groups env PATH=/usr/bin:/bin bash -ec "$1" 2>&1); }
runs_main_job() { same "$(as_user "'$1/share/berth/examples/main-job' '$1'" | grep -c 'the token passed 8 of 8 ranks')" 4; }

(umask 077 && cpack --config "$build/CPackConfig.cmake" -B packed >/dev/null)
package=$(echo packed/berth_*.deb)
for library in libhwloc15 libcpp-httplib 'libstdc++6'; do holds "$(dpkg-deb --field "$package" Depends)" "$library"; done
[[ $(dpkg-deb --field "$package" Depends) != *mpich* ]] || fail "it depends on Debian's MPICH"
same "$(dpkg-deb --fsys-tarfile "$package" | tar --list | grep -vE '^./opt/berth/|/$')" ./usr/bin/berth

# Nothing of this outlives the test's namespaces.
for folder in /opt /usr /var; do cover n1 $folder; done
dpkg --install "$package" >/dev/null
same "$(find /opt/berth ! -type l \( ! -perm -o=r -o -perm /go=w \))" ''
test -x /opt/berth/share/berth/blah/sbatch -a -x /opt/berth/share/berth/blah/dash/source
runs_main_job /opt/berth
same "$(as_user 'command -v mpirun; eval "$(berth shellenv)"; command -v mpirun' | xargs)" '/usr/bin/mpirun /opt/berth/bin/mpirun'
page=$(as_user 'eval "$(berth shellenv)"; MANWIDTH=200 man --warnings qsub berth-agent-reserve mpirun')
for words in '--resources LIST' '--ranks N' '-env NAME VALUE'; do grep -qE -- "^ +(-., )?$words$" <<<"$page"; done
[[ $page != *warning* ]] || fail "$page"

# completed WORD...: what the last word may become.
completed() { as_user "PS1=x; eval \"\$(berth shellenv)\"; COMP_WORDS=($*) COMP_CWORD=$(($# - 1)); _berth_complete $1 '${*: -1}'; echo \${COMPREPLY[*]}"; }
same "$(completed berth agent re)" 'reserve release'
same "$(completed berth place --po)" --policy
same "$(completed qsub --ex)" '--exclusive --export-all --execute'
dpkg --purge berth >/dev/null 2>&1
[[ ! -e /opt/berth && ! -L /usr/bin/berth ]]

cpack -G RPM --config "$build/CPackConfig.cmake" -B packed >/dev/null
package=$(echo packed/berth-*.rpm)
holds "$(rpm --query --requires --package "$package")" libhwloc.so.15
[[ $(rpm --query --provides --requires --package "$package") != *libmpi* ]] || fail 'it provides or requires an MPI library'
# Debian's rpm knows of none of the system's packages.
rpm --install --nodeps --dbpath "$work/rpm" "$package" 2>/dev/null
same "$(find /opt/berth ! -type l \( ! -perm -o=r -o -perm /go=w \))" ''
runs_main_job /opt/berth
rpm --erase --dbpath "$work/rpm" berth 2>/dev/null
[[ ! -e /opt/berth && ! -L /usr/bin/berth ]]

# An install can be moved, and its module follows it.
cmake --install "$build" --prefix first >/dev/null
mv first 'moved berth'
runs_main_job "$work/moved berth"
mkdir modules
ln -s "$work/moved berth/share/modulefiles/berth" modules
same "$(as_user ". /usr/share/modules/init/bash; module use $work/modules; module load berth; command -v qsub")" \
  "$work/moved berth/bin/qsub"
