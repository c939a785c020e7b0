/** Loads code that is no part of our build: an optional package or a plugin. The bundled command line has its own. */
export const importModule = (specifier: string): Promise<unknown> => import(specifier)
