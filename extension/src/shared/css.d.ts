/** The bundler imports a style sheet as a string, for use in a shadow root. */
declare module "*.css" {
  const cssText: string;
  export default cssText;
}
