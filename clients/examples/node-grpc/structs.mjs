// Between plain objects and google.protobuf.Struct. proto-loader would send a plain object as an empty Struct.

const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([key, each]) => [key, change(each)]));

export const toStruct = (object) => ({ fields: mapValues(object, toValue) });
export const fromStruct = (struct) => mapValues(struct?.fields ?? {}, fromValue);

function toValue(value) {
  if (value === null) return { nullValue: 0 };
  if (typeof value === "string") return { stringValue: value };
  if (typeof value === "number") return { numberValue: value };
  if (typeof value === "boolean") return { boolValue: value };
  if (Array.isArray(value)) return { listValue: { values: value.map(toValue) } };
  if (typeof value === "object" && [Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    return { structValue: toStruct(value) };
  }
  // Dropping an undefined would widen a filter unseen, and a Date would become an empty object.
  throw new TypeError(`${value} is not a JSON value; send times as Unix seconds`);
}

export function fromValue(value) {
  if (value.structValue) return fromStruct(value.structValue);
  if (value.listValue) return value.listValue.values.map(fromValue);
  return value.stringValue ?? value.numberValue ?? value.boolValue ?? null;
}
