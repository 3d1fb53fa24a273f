// The bundler gathers these into one file.
declare module '*.css';
