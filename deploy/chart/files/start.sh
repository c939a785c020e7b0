# Links this replica's profiles into its home, then becomes the gateway. The links follow later changes to their files.
set -eu
umask 077
given=/run/secrets/hermes
own=$given/${POD_NAME##*-}
mkdir -p "$HERMES_HOME/profiles" "$HERMES_HOME/retired"

is_ours() {
  case $(readlink "$1") in "$given"/*) ;; *) return 1 ;; esac
}

link() {
  for file in config.yaml .env; do
    if is_ours "$2/$file"; then rm "$2/$file"; fi
    if [ -e "$1/$file" ]; then ln -s --backup=numbered "$1/$file" "$2/$file"; fi
  done
}

# A profile that is no longer this replica's must not run its jobs here. Its files are kept.
for profile in "$HERMES_HOME"/profiles/*; do
  name=${profile##*/}
  if is_ours "$profile/config.yaml" && [ ! -d "$own/$name" ]; then
    mv -T --backup=numbered "$profile" "$HERMES_HOME/retired/$name"
  fi
done

for source in "$own"/*/; do
  [ -d "$source" ] || continue
  name=$(basename "$source")
  profile=$HERMES_HOME/profiles/$name
  if [ ! -e "$profile" ] && [ -d "$HERMES_HOME/retired/$name" ]; then mv "$HERMES_HOME/retired/$name" "$profile"; fi
  mkdir -p "$profile"
  link "$own/$name" "$profile"
done
link "$given/default" "$HERMES_HOME"

exec hermes gateway run --health "$POD_IP:$HEALTH_PORT"
