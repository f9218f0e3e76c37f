AC_INIT([belay], [0.1.0])
AC_CONFIG_SRCDIR([tui/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux/gnu])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_REQUIRE_AUX_FILE([tap-driver.sh])

# Autoconf clears away core dumps with `rm -f core`, which complains of our folder core.
rm() {
  if test "$1 $2" = "-f core"; then shift 2; command rm -f "$@"; else command rm "$@"; fi
}

AC_PROG_CC
AC_PROG_AWK
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([CORE], [glib-2.0 >= 2.74 libcjson libcurl libgit2 >= 1.5 sqlite3 tree-sitter])
PKG_CHECK_MODULES([ARCHIVE], [libarchive])
PKG_CHECK_MODULES([TOOLS], [libxml-2.0])
PKG_CHECK_MODULES([TUI], [ncursesw md4c])

AC_ARG_ENABLE([werror], AS_HELP_STRING([--enable-werror], [make warnings errors]))
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_WITH([sanitizer],
  AS_HELP_STRING([--with-sanitizer=LIST], [build with -fsanitize=LIST, such as address,undefined]))
AS_IF([test -n "$with_sanitizer"],
  [AC_SUBST([SANITIZE], ["-fsanitize=$with_sanitizer -fno-sanitize-recover=all"])])
AM_CONDITIONAL([THREAD_SANITIZER], [test "$with_sanitizer" = thread])

# The system's own comes first, since the tests' one library is installed for that.
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin:$PATH])

# Automake would take these apart at the spaces if they stood in a local.mk.
AC_SUBST([E2E_TESTS], ['$(call in_source,tests/e2e/test_*.py)'])
AC_SUBST([FUZZ_REPLAYS], ['$(patsubst %,tests/fuzz/%.replay,$(FUZZ))'])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
