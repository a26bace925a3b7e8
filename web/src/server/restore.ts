/** One word of a POSIX shell, whatever it holds. */
const quoted = (word: string) => (/^[\w/:.@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

export const restoreCommand = ({ destination, id }: { destination: string; id: string }) =>
  `plimsoll restore ${quoted(destination)} --backup ${quoted(id)} --data DIR`;
