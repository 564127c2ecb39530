// Generated from the server's OpenAPI document by `npm run generate`. Do not edit.

export interface paths {
  "/v1/health": {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Return whether the server is ready, and validate the token if one is sent. */
    get: operations["health"];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/v1/complete": {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Return up to five completions for the caret between `before` and `after`, best first. */
    post: operations["complete"];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/v1/sentences": {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Return sentences that contain the last terms in `before`. */
    post: operations["sentences"];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/v1/paragraphs": {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Return up to three paragraphs that are likely to continue the draft in `text`. */
    post: operations["paragraphs"];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/v1/extract": {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Return the entities, assertions, relations and attributes in `text`. Passing `entities` skips the tagger. */
    post: operations["extract"];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/v1/check": {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Return likely documentation errors in `text`. */
    post: operations["check"];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/v1/slots": {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Return the options from `patient` for each slot in `text`. */
    post: operations["slots"];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/v1/blocks": {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Return the lab panels, medications and diagnoses of `patient` as insertable text blocks. */
    post: operations["blocks"];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/v1/fhir": {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Convert FHIR R4 `resources` to the `patient` that the other routes accept. */
    post: operations["fhir"];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/v1/phrases/list": {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Return the personal phrases of the user `writer`. */
    post: operations["list_phrases"];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/v1/phrases/save": {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Store `phrases` for `writer`, overwriting only those in `replaces` if it is given. Return the updated list. */
    post: operations["save_phrases"];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/v1/phrases/history": {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Return the overwritten and deleted phrases of `writer`, newest first. Saving one restores it. */
    post: operations["list_removed_phrases"];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/v1/phrases/delete": {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Delete the phrase of `writer` that has `trigger`, and return the updated list. */
    post: operations["delete_phrase"];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/v1/phrases/preview": {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Return `text` with its identifiers replaced by slots, and its values too unless `keep_values` is true. */
    post: operations["preview_phrase"];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
}
export type webhooks = Record<string, never>;
export interface components {
  schemas: {
    /**
     * Block
     * @description Insertable text that is rendered from the patient's record.
     */
    Block: {
      /** Title */
      title: string;
      /** Text */
      text: string;
      /**
       * Time
       * @default null
       */
      time?: string | null;
    };
    /** BlocksResponse */
    BlocksResponse: {
      /**
       * Warnings
       * @default []
       */
      warnings?: components["schemas"]["RecordWarning"][];
      /** Blocks */
      blocks: components["schemas"]["Block"][];
    };
    /** CheckResponse */
    CheckResponse: {
      /**
       * Warnings
       * @default []
       */
      warnings?: components["schemas"]["RecordWarning"][];
      /** Findings */
      findings: components["schemas"]["Finding"][];
    };
    /** CompleteRequest */
    CompleteRequest: {
      /**
       * Section
       * @default null
       */
      section?: (string | number) | null;
      /**
       * Note Type
       * @default null
       */
      note_type?: (string | number) | null;
      /**
       * Department
       * @default null
       */
      department?: (string | number) | null;
      patient?: components["schemas"]["Patient-Input"] | null;
      /** Before */
      before: string | number;
      /**
       * After
       * @default
       */
      after?: (string | number) | null;
      /**
       * Writer
       * @default null
       */
      writer?: (string | number) | null;
    };
    /** CompleteResponse */
    CompleteResponse: {
      /**
       * Warnings
       * @default []
       */
      warnings?: components["schemas"]["RecordWarning"][];
      /** Candidates */
      candidates: components["schemas"]["Completion"][];
    };
    /**
     * Completion
     * @description A suggestion that replaces the last `replace` characters before the caret.
     */
    Completion: {
      /** Text */
      text: string;
      /** Slots */
      slots: components["schemas"]["Slot"][];
      /** Replace */
      replace: number;
      /**
       * Kind
       * @enum {string}
       */
      kind: "term" | "phrase" | "sentence" | "record" | "related" | "personal";
    };
    /** DeletePhraseRequest */
    DeletePhraseRequest: {
      /** Writer */
      writer: string | number;
      /** Trigger */
      trigger: string | number;
    };
    /** DraftRequest */
    DraftRequest: {
      /**
       * Section
       * @default null
       */
      section?: (string | number) | null;
      /**
       * Note Type
       * @default null
       */
      note_type?: (string | number) | null;
      /**
       * Department
       * @default null
       */
      department?: (string | number) | null;
      patient?: components["schemas"]["Patient-Input"] | null;
      /** Text */
      text: string | number;
    };
    /**
     * Entity
     * @description A typed mention in a text, with its assertion status.
     */
    Entity: {
      /** Start */
      start: number;
      /** End */
      end: number;
      /**
       * Type
       * @enum {string}
       */
      type: "disease" | "disease_type" | "symptom" | "test" | "test_result" | "medication" | "treatment" | "anatomy";
      /** Label */
      label: string;
      /**
       * Assertion
       * @default present
       * @enum {string}
       */
      assertion?: "present" | "absent" | "possible" | "history" | "family" | "conditional";
    };
    /** EntitySpan */
    EntitySpan: {
      /** Start */
      start: number;
      /** End */
      end: number;
      /**
       * Type
       * @default null
       */
      type?: (string | number) | null;
      /**
       * Label
       * @default null
       */
      label?: (string | number) | null;
    };
    /** ErrorResponse */
    ErrorResponse: {
      /** Error */
      error: string;
      /** Code */
      code: string;
      /** Parameters */
      parameters: {
        [key: string]: string;
      };
    };
    /** ExtractRequest */
    ExtractRequest: {
      /** Text */
      text: string | number;
      /**
       * Entities
       * @default null
       */
      entities?: components["schemas"]["EntitySpan"][] | null;
    };
    /** ExtractResponse */
    ExtractResponse: {
      /** Entities */
      entities: components["schemas"]["Entity"][];
      /** Relations */
      relations: components["schemas"]["Relation"][];
      /** Facts */
      facts: components["schemas"]["TextFact"][];
    };
    /** @enum {string} */
    FactKind: "condition" | "symptom" | "finding" | "measurement" | "medication" | "procedure" | "allergy" | "habit";
    /** FhirRequest */
    FhirRequest: {
      /** Resources */
      resources: unknown[];
    };
    /** FhirResponse */
    FhirResponse: {
      patient: components["schemas"]["Patient-Output"];
      /** Warnings */
      warnings: components["schemas"]["RecordWarning"][];
    };
    /**
     * Finding
     * @description A suspected documentation error in the text from `start` to `end`.
     */
    Finding: {
      /** Start */
      start: number;
      /** End */
      end: number;
      /**
       * Kind
       * @enum {string}
       */
      kind: "sex" | "side" | "contradiction" | "allergy" | "slot" | "value" | "copy";
      /** Message */
      message: string;
    };
    /** @enum {string} */
    Flag: "high" | "low" | "abnormal";
    /** HealthResponse */
    HealthResponse: {
      /**
       * Status
       * @default ready
       * @constant
       */
      status?: "ready";
    };
    /** ListPhrasesRequest */
    ListPhrasesRequest: {
      /** Writer */
      writer: string | number;
    };
    /**
     * NoteContext
     * @description The metadata of the note being edited, and its patient.
     */
    NoteContext: {
      /**
       * Section
       * @default null
       */
      section?: (string | number) | null;
      /**
       * Note Type
       * @default null
       */
      note_type?: (string | number) | null;
      /**
       * Department
       * @default null
       */
      department?: (string | number) | null;
      patient?: components["schemas"]["Patient-Input"] | null;
    };
    /**
     * Observation
     * @description A vital sign or a laboratory result.
     */
    "Observation-Input": {
      /** Name */
      name: string | number;
      /** Value */
      value: string | number;
      /**
       * Unit
       * @default null
       */
      unit?: (string | number) | null;
      /**
       * Time
       * @default null
       */
      time?: (string | number) | null;
      /**
       * Reference Range
       * @default null
       */
      reference_range?: (string | number) | null;
      /**
       * Flag
       * @default null
       */
      flag?: ("high" | "low" | "abnormal") | null;
    };
    /**
     * Observation
     * @description A vital sign or a laboratory result.
     */
    "Observation-Output": {
      /** Name */
      name: string;
      /** Value */
      value: string;
      /**
       * Unit
       * @default null
       */
      unit?: string | null;
      /**
       * Time
       * @default null
       */
      time?: string | null;
      /**
       * Reference Range
       * @default null
       */
      reference_range?: string | null;
      /**
       * Flag
       * @default null
       */
      flag?: ("high" | "low" | "abnormal") | null;
    };
    /**
     * Paragraph
     * @description A recommended paragraph, with the `reasons` for it.
     */
    Paragraph: {
      /** Text */
      text: string;
      /** Slots */
      slots: components["schemas"]["Slot"][];
      /** Findings */
      findings: string[];
      /** Sources */
      sources: components["schemas"]["SourceSpan"][];
      /** Score */
      score: number;
      /** Reasons */
      reasons: string[];
    };
    /** ParagraphsResponse */
    ParagraphsResponse: {
      /**
       * Warnings
       * @default []
       */
      warnings?: components["schemas"]["RecordWarning"][];
      /** Paragraphs */
      paragraphs: components["schemas"]["Paragraph"][];
    };
    /**
     * Patient
     * @description The record of the current patient.
     */
    "Patient-Input": {
      /**
       * Sex
       * @default null
       */
      sex?: ("male" | "female") | null;
      /**
       * Age
       * @default null
       */
      age?: (string | number) | null;
      /**
       * Admission Time
       * @default null
       */
      admission_time?: (string | number) | null;
      /**
       * Conditions
       * @default []
       */
      conditions?: (string | number)[] | null;
      /**
       * Medications
       * @default []
       */
      medications?: (string | number)[] | null;
      /**
       * Allergies
       * @default []
       */
      allergies?: (string | number)[] | null;
      /**
       * Observations
       * @default []
       */
      observations?: components["schemas"]["Observation-Input"][] | null;
      /**
       * Reports
       * @default []
       */
      reports?: components["schemas"]["Report-Input"][] | null;
      /**
       * Procedures
       * @default []
       */
      procedures?: components["schemas"]["Procedure-Input"][] | null;
      /**
       * Notes
       * @default []
       */
      notes?: components["schemas"]["PriorNote-Input"][] | null;
    };
    /**
     * Patient
     * @description The record of the current patient.
     */
    "Patient-Output": {
      /**
       * Sex
       * @default null
       */
      sex?: ("male" | "female") | null;
      /**
       * Age
       * @default null
       */
      age?: string | null;
      /**
       * Admission Time
       * @default null
       */
      admission_time?: string | null;
      /**
       * Conditions
       * @default []
       */
      conditions?: string[];
      /**
       * Medications
       * @default []
       */
      medications?: string[];
      /**
       * Allergies
       * @default []
       */
      allergies?: string[];
      /**
       * Observations
       * @default []
       */
      observations?: components["schemas"]["Observation-Output"][];
      /**
       * Reports
       * @default []
       */
      reports?: components["schemas"]["Report-Output"][];
      /**
       * Procedures
       * @default []
       */
      procedures?: components["schemas"]["Procedure-Output"][];
      /**
       * Notes
       * @default []
       */
      notes?: components["schemas"]["PriorNote-Output"][];
    };
    /**
     * Phrase
     * @description A personal phrase: typing `trigger` suggests `text`.
     */
    "Phrase-Input": {
      /** Trigger */
      trigger: string | number;
      /** Text */
      text: string | number;
    };
    /**
     * Phrase
     * @description A personal phrase: typing `trigger` suggests `text`.
     */
    "Phrase-Output": {
      /** Trigger */
      trigger: string;
      /** Text */
      text: string;
    };
    /** PhraseHistoryResponse */
    PhraseHistoryResponse: {
      /** Phrases */
      phrases: components["schemas"]["RemovedPhrase"][];
    };
    /** PhrasePreview */
    PhrasePreview: {
      /** Text */
      text: string;
    };
    /** PhrasesResponse */
    PhrasesResponse: {
      /** Phrases */
      phrases: components["schemas"]["Phrase-Output"][];
    };
    /** PreviewPhraseRequest */
    PreviewPhraseRequest: {
      /** Text */
      text: string | number;
      /**
       * Keep Values
       * @default false
       */
      keep_values?: boolean | null;
    };
    /**
     * PriorNote
     * @description An existing note, or one section of a note, about the patient.
     */
    "PriorNote-Input": {
      /** Text */
      text: string | number;
      /**
       * Section
       * @default null
       */
      section?: (string | number) | null;
      /**
       * Note Type
       * @default null
       */
      note_type?: (string | number) | null;
      /**
       * Time
       * @default null
       */
      time?: (string | number) | null;
    };
    /**
     * PriorNote
     * @description An existing note, or one section of a note, about the patient.
     */
    "PriorNote-Output": {
      /** Text */
      text: string;
      /**
       * Section
       * @default null
       */
      section?: string | null;
      /**
       * Note Type
       * @default null
       */
      note_type?: string | null;
      /**
       * Time
       * @default null
       */
      time?: string | null;
    };
    /**
     * Procedure
     * @description An operation or other procedure that was performed.
     */
    "Procedure-Input": {
      /** Name */
      name: string | number;
      /**
       * Time
       * @default null
       */
      time?: (string | number) | null;
    };
    /**
     * Procedure
     * @description An operation or other procedure that was performed.
     */
    "Procedure-Output": {
      /** Name */
      name: string;
      /**
       * Time
       * @default null
       */
      time?: string | null;
    };
    /**
     * RecordWarning
     * @description Reports that part of the record was not read. Clients translate `code`; `message` is in English, for logs.
     */
    RecordWarning: {
      /** Code */
      code: string;
      /** Message */
      message: string;
    };
    /**
     * Relation
     * @description A directed, typed relation between two entities.
     */
    Relation: {
      /** Head */
      head: number;
      /** Tail */
      tail: number;
      /** Type */
      type: string;
    };
    /**
     * RemovedPhrase
     * @description A phrase that was overwritten or deleted at `removed_at`.
     */
    RemovedPhrase: {
      /** Trigger */
      trigger: string;
      /** Text */
      text: string;
      /**
       * Removed At
       * Format: date-time
       */
      removed_at: string;
    };
    /**
     * Report
     * @description The report of an imaging, pathology or other examination.
     */
    "Report-Input": {
      /** Name */
      name: string | number;
      /**
       * Conclusion
       * @default null
       */
      conclusion?: (string | number) | null;
      /**
       * Time
       * @default null
       */
      time?: (string | number) | null;
    };
    /**
     * Report
     * @description The report of an imaging, pathology or other examination.
     */
    "Report-Output": {
      /** Name */
      name: string;
      /**
       * Conclusion
       * @default null
       */
      conclusion?: string | null;
      /**
       * Time
       * @default null
       */
      time?: string | null;
    };
    /** SavePhrasesRequest */
    SavePhrasesRequest: {
      /** Writer */
      writer: string | number;
      /** Phrases */
      phrases: components["schemas"]["Phrase-Input"][];
      /**
       * Replaces
       * @default null
       */
      replaces?: components["schemas"]["Phrase-Input"][] | null;
    };
    /** SavePhrasesResponse */
    SavePhrasesResponse: {
      /** Phrases */
      phrases: components["schemas"]["Phrase-Output"][];
      /** Saved Count */
      saved_count: number;
      /** Conflicts */
      conflicts: components["schemas"]["Phrase-Output"][];
    };
    /**
     * Sentence
     * @description A suggested sentence that contains the term `entity`.
     */
    Sentence: {
      /** Text */
      text: string;
      /** Slots */
      slots: components["schemas"]["Slot"][];
      /** Findings */
      findings: string[];
      /** Sources */
      sources: components["schemas"]["SourceSpan"][];
      /** Entity */
      entity: string;
    };
    /** SentencesResponse */
    SentencesResponse: {
      /**
       * Warnings
       * @default []
       */
      warnings?: components["schemas"]["RecordWarning"][];
      /** Sentences */
      sentences: components["schemas"]["Sentence"][];
    };
    /**
     * Slot
     * @description One 〔label〕 placeholder, with its options in rank order.
     */
    Slot: {
      /** Label */
      label: string;
      /** Options */
      options: components["schemas"]["SlotOption"][];
    };
    /**
     * SlotOption
     * @description A possible value for a slot, with the time and source that the record gives for it.
     */
    SlotOption: {
      /** Value */
      value: string;
      /**
       * Time
       * @default null
       */
      time?: string | null;
      /** Source */
      source: string;
    };
    /** SlotsResponse */
    SlotsResponse: {
      /**
       * Warnings
       * @default []
       */
      warnings?: components["schemas"]["RecordWarning"][];
      /** Slots */
      slots: components["schemas"]["Slot"][];
    };
    /**
     * SourceSpan
     * @description A span of proposed text, and the part of the record that supports it.
     */
    SourceSpan: {
      /** Start */
      start: number;
      /** End */
      end: number;
      /** Source */
      source: string;
      /** Time */
      time: string | null;
    };
    /**
     * TextFact
     * @description A test, drug or finding that is named at `start:end`, with the attributes that the text gives it.
     */
    TextFact: {
      /** Start */
      start: number;
      /** End */
      end: number;
      kind: components["schemas"]["FactKind"];
      /** Concept */
      concept: string;
      /**
       * Assertion
       * @default present
       * @enum {string}
       */
      assertion?: "present" | "absent" | "possible" | "history" | "family" | "conditional";
      /**
       * Value
       * @default null
       */
      value?: string | null;
      /**
       * Comparator
       * @default null
       */
      comparator?: string | null;
      /**
       * Unit
       * @default null
       */
      unit?: string | null;
      /**
       * Reference Range
       * @default null
       */
      reference_range?: string | null;
      /** @default null */
      flag?: components["schemas"]["Flag"] | null;
      /**
       * Dose
       * @default null
       */
      dose?: string | null;
      /**
       * Frequency
       * @default null
       */
      frequency?: string | null;
      /**
       * Route
       * @default null
       */
      route?: string | null;
      /**
       * Laterality
       * @default null
       */
      laterality?: string | null;
    };
  };
  responses: {
    /** @description The request body is invalid, or the Host header is not an allowed host name. */
    400: {
      headers: {
        [name: string]: unknown;
      };
      content: {
        "application/json": components["schemas"]["ErrorResponse"];
      };
    };
    /** @description The bearer token is missing or invalid. */
    401: {
      headers: {
        [name: string]: unknown;
      };
      content: {
        "application/json": components["schemas"]["ErrorResponse"];
      };
    };
    /** @description The Origin header is not an allowed origin, or a read-only replica received a write request. */
    403: {
      headers: {
        [name: string]: unknown;
      };
      content: {
        "application/json": components["schemas"]["ErrorResponse"];
      };
    };
    /** @description The request body exceeds the size limit. */
    413: {
      headers: {
        [name: string]: unknown;
      };
      content: {
        "application/json": components["schemas"]["ErrorResponse"];
      };
    };
    /** @description The client address exceeded the rate limit. */
    429: {
      headers: {
        [name: string]: unknown;
      };
      content: {
        "application/json": components["schemas"]["ErrorResponse"];
      };
    };
    /** @description The request queue is full, or the phrase database is locked or damaged. */
    503: {
      headers: {
        [name: string]: unknown;
      };
      content: {
        "application/json": components["schemas"]["ErrorResponse"];
      };
    };
  };
  parameters: never;
  requestBodies: never;
  headers: never;
  pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
  health: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description The request succeeded. */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["HealthResponse"];
        };
      };
      400: components["responses"]["400"];
      401: components["responses"]["401"];
      403: components["responses"]["403"];
      413: components["responses"]["413"];
      429: components["responses"]["429"];
      503: components["responses"]["503"];
    };
  };
  complete: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["CompleteRequest"];
      };
    };
    responses: {
      /** @description The request succeeded. */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["CompleteResponse"];
        };
      };
      400: components["responses"]["400"];
      401: components["responses"]["401"];
      403: components["responses"]["403"];
      413: components["responses"]["413"];
      429: components["responses"]["429"];
      503: components["responses"]["503"];
    };
  };
  sentences: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["CompleteRequest"];
      };
    };
    responses: {
      /** @description The request succeeded. */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["SentencesResponse"];
        };
      };
      400: components["responses"]["400"];
      401: components["responses"]["401"];
      403: components["responses"]["403"];
      413: components["responses"]["413"];
      429: components["responses"]["429"];
      503: components["responses"]["503"];
    };
  };
  paragraphs: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["DraftRequest"];
      };
    };
    responses: {
      /** @description The request succeeded. */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["ParagraphsResponse"];
        };
      };
      400: components["responses"]["400"];
      401: components["responses"]["401"];
      403: components["responses"]["403"];
      413: components["responses"]["413"];
      429: components["responses"]["429"];
      503: components["responses"]["503"];
    };
  };
  extract: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["ExtractRequest"];
      };
    };
    responses: {
      /** @description The request succeeded. */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["ExtractResponse"];
        };
      };
      400: components["responses"]["400"];
      401: components["responses"]["401"];
      403: components["responses"]["403"];
      413: components["responses"]["413"];
      429: components["responses"]["429"];
      503: components["responses"]["503"];
    };
  };
  check: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["DraftRequest"];
      };
    };
    responses: {
      /** @description The request succeeded. */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["CheckResponse"];
        };
      };
      400: components["responses"]["400"];
      401: components["responses"]["401"];
      403: components["responses"]["403"];
      413: components["responses"]["413"];
      429: components["responses"]["429"];
      503: components["responses"]["503"];
    };
  };
  slots: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["DraftRequest"];
      };
    };
    responses: {
      /** @description The request succeeded. */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["SlotsResponse"];
        };
      };
      400: components["responses"]["400"];
      401: components["responses"]["401"];
      403: components["responses"]["403"];
      413: components["responses"]["413"];
      429: components["responses"]["429"];
      503: components["responses"]["503"];
    };
  };
  blocks: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["NoteContext"];
      };
    };
    responses: {
      /** @description The request succeeded. */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["BlocksResponse"];
        };
      };
      400: components["responses"]["400"];
      401: components["responses"]["401"];
      403: components["responses"]["403"];
      413: components["responses"]["413"];
      429: components["responses"]["429"];
      503: components["responses"]["503"];
    };
  };
  fhir: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["FhirRequest"];
      };
    };
    responses: {
      /** @description The request succeeded. */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["FhirResponse"];
        };
      };
      400: components["responses"]["400"];
      401: components["responses"]["401"];
      403: components["responses"]["403"];
      413: components["responses"]["413"];
      429: components["responses"]["429"];
      503: components["responses"]["503"];
    };
  };
  list_phrases: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["ListPhrasesRequest"];
      };
    };
    responses: {
      /** @description The request succeeded. */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["PhrasesResponse"];
        };
      };
      400: components["responses"]["400"];
      401: components["responses"]["401"];
      403: components["responses"]["403"];
      413: components["responses"]["413"];
      429: components["responses"]["429"];
      503: components["responses"]["503"];
    };
  };
  save_phrases: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["SavePhrasesRequest"];
      };
    };
    responses: {
      /** @description The request succeeded. */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["SavePhrasesResponse"];
        };
      };
      400: components["responses"]["400"];
      401: components["responses"]["401"];
      403: components["responses"]["403"];
      413: components["responses"]["413"];
      429: components["responses"]["429"];
      503: components["responses"]["503"];
    };
  };
  list_removed_phrases: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["ListPhrasesRequest"];
      };
    };
    responses: {
      /** @description The request succeeded. */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["PhraseHistoryResponse"];
        };
      };
      400: components["responses"]["400"];
      401: components["responses"]["401"];
      403: components["responses"]["403"];
      413: components["responses"]["413"];
      429: components["responses"]["429"];
      503: components["responses"]["503"];
    };
  };
  delete_phrase: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["DeletePhraseRequest"];
      };
    };
    responses: {
      /** @description The request succeeded. */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["PhrasesResponse"];
        };
      };
      400: components["responses"]["400"];
      401: components["responses"]["401"];
      403: components["responses"]["403"];
      413: components["responses"]["413"];
      429: components["responses"]["429"];
      503: components["responses"]["503"];
    };
  };
  preview_phrase: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["PreviewPhraseRequest"];
      };
    };
    responses: {
      /** @description The request succeeded. */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          "application/json": components["schemas"]["PhrasePreview"];
        };
      };
      400: components["responses"]["400"];
      401: components["responses"]["401"];
      403: components["responses"]["403"];
      413: components["responses"]["413"];
      429: components["responses"]["429"];
      503: components["responses"]["503"];
    };
  };
}
