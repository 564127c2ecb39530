// Invented patients with model-written charts. Each `chart` follows the API's `patient` schema.

const getPastTimestamp = (hoursAgo) =>
  new Date(Math.floor(Date.now() / 3_600_000 - hoursAgo) * 3_600_000).toISOString();

const createObservations = (hoursAgo, rows) =>
  rows.map(([name, value, unit]) => ({ name, value, unit, time: getPastTimestamp(hoursAgo) }));

const createVitalSigns = (hoursAgo, temperature, pulse, respiratoryRate, bloodPressure) =>
  createObservations(hoursAgo, [
    ["体温", temperature, "℃"],
    ["脉搏", pulse, "次/分"],
    ["呼吸", respiratoryRate, "次/分"],
    ["血压", bloodPressure, "mmHg"],
    ["心率", pulse, "次/分"],
  ]);

const createPriorNote = (hoursAgo, noteType, text) => ({ note_type: noteType, text, time: getPastTimestamp(hoursAgo) });

export const patients = [
  {
    id: "D0001",
    bed: "12床",
    name: "张示安",
    department: "心血管内科",
    exampleInput: "患者3天前劳累后出现胸",
    chart: {
      sex: "male",
      age: "64",
      conditions: ["冠状动脉粥样硬化性心脏病", "不稳定型心绞痛", "高血压病2级"],
      allergies: ["青霉素"],
      medications: ["阿司匹林肠溶片100mg 每日1次", "阿托伐他汀钙片20mg 每晚1次", "苯磺酸氨氯地平片5mg 每日1次"],
      observations: [
        ...createVitalSigns(1, "36.6", "76", "18", "148/92"),
        ...createVitalSigns(25, "36.4", "84", "19", "162/96"),
        ...createObservations(5, [
          ["肌钙蛋白I", "0.02", "ng/ml"],
          ["低密度脂蛋白胆固醇", "3.85", "mmol/L"],
          ["总胆固醇", "5.92", "mmol/L"],
          ["甘油三酯", "2.10", "mmol/L"],
          ["肌酐", "82", "μmol/L"],
          ["左室射血分数", "60", "%"],
        ]),
      ],
      notes: [
        createPriorNote(
          26,
          "门诊病历",
          "反复胸闷、胸痛1年，加重3天。劳累后发作，位于胸骨后，休息后可缓解。高血压病史8年。心电图：窦性心律，V4-V6导联ST段压低。",
        ),
      ],
    },
  },
  {
    id: "D0002",
    bed: "05床",
    name: "李示宁",
    department: "呼吸内科",
    exampleInput: "患者5天前受凉后出现咳",
    chart: {
      sex: "female",
      age: "52",
      conditions: ["社区获得性肺炎", "2型糖尿病"],
      allergies: ["头孢菌素"],
      medications: ["左氧氟沙星注射液0.5g 每日1次", "盐酸氨溴索注射液30mg 每日2次", "二甲双胍片0.5g 每日3次"],
      observations: [
        ...createVitalSigns(2, "38.4", "98", "22", "124/78"),
        ...createVitalSigns(20, "39.1", "106", "24", "130/80"),
        ...createObservations(6, [
          ["白细胞计数", "13.2", "×10^9/L"],
          ["中性粒细胞百分比", "84.5", "%"],
          ["血红蛋白", "126", "g/L"],
          ["C反应蛋白", "86.4", "mg/L"],
          ["降钙素原", "0.62", "ng/ml"],
          ["空腹血糖", "8.3", "mmol/L"],
        ]),
      ],
      notes: [
        createPriorNote(
          21,
          "门诊病历",
          "咳嗽、咳痰伴发热5天。受凉后起病，咳黄色黏痰。2型糖尿病病史6年。胸部CT：右肺下叶斑片状高密度影，考虑炎症。",
        ),
      ],
    },
  },
  {
    id: "D0003",
    bed: "21床",
    name: "王示康",
    department: "普通外科",
    exampleInput: "患者1天前无明显诱因出现上腹",
    chart: {
      sex: "male",
      age: "29",
      conditions: ["急性阑尾炎"],
      allergies: [],
      medications: ["注射用头孢呋辛钠1.5g 每日2次", "甲硝唑氯化钠注射液0.5g 每日2次"],
      observations: [
        ...createVitalSigns(1, "37.9", "92", "20", "118/72"),
        ...createObservations(3, [
          ["白细胞计数", "14.6", "×10^9/L"],
          ["中性粒细胞百分比", "87.2", "%"],
          ["血红蛋白", "148", "g/L"],
          ["血小板计数", "236", "×10^9/L"],
          ["C反应蛋白", "42.0", "mg/L"],
        ]),
      ],
      notes: [
        createPriorNote(
          4,
          "急诊病历",
          "转移性右下腹痛1天，伴恶心。右下腹麦氏点压痛。腹部彩超：阑尾增粗，周围少量渗出。",
        ),
      ],
    },
  },
  {
    id: "D0004",
    bed: "08床",
    name: "赵示平",
    department: "神经内科",
    exampleInput: "患者1天前晨起时出现",
    chart: {
      sex: "female",
      age: "71",
      conditions: ["急性脑梗死", "高血压病3级"],
      allergies: ["磺胺类药物"],
      medications: ["阿司匹林肠溶片100mg 每日1次", "硫酸氢氯吡格雷片75mg 每日1次", "阿托伐他汀钙片40mg 每晚1次"],
      observations: [
        ...createVitalSigns(2, "36.5", "72", "17", "168/94"),
        ...createVitalSigns(14, "36.7", "78", "18", "182/102"),
        ...createObservations(7, [
          ["低密度脂蛋白胆固醇", "3.41", "mmol/L"],
          ["同型半胱氨酸", "18.6", "μmol/L"],
          ["空腹血糖", "5.6", "mmol/L"],
          ["肌酐", "68", "μmol/L"],
        ]),
      ],
      notes: [
        createPriorNote(15, "急诊病历", "左侧肢体无力伴言语不清1天。高血压病史15年。头颅MRI：右侧基底节区急性脑梗死。"),
      ],
    },
  },
];
