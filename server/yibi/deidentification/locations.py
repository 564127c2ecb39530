"""Finds hospitals, employers and addresses.

A location name is detected by its suffix (医院, 公司, 县) and extends left to the nearest boundary word, or it follows
a cue such as 住址. Regex groups are named after their slot labels; trailing underscores make the group names unique.
"""

import re
from collections.abc import Iterator

from yibi.text.slots import LabeledSpan

_SUFFIX_PATTERN = re.compile(
    r"(?P<医院>医院|卫生[院所室站]|保健院|诊所|(?:卫生服务|医疗|医学|疾控|体检|防治|癌症|肿瘤)中心|[疗养][养老]院|医[科学]院"
    r"|附[一二三]?院|[东西南北总分]院区?|院区|药[店房]|医学检验(?:所|中心)?"
    r"|(?<![这另同])[一二三四五六七八九]院|研究[所院])"
    r"|(?P<单位>(?:股份)?(?:有限)?(?:责任)?公司|集团|厂(?![家商])|[大中小]学(?![文学毕生历])|学[校院]|幼儿园"
    r"|银行|油田|[煤铁金铜]矿|[农林]场|酒店|派出所"
    r"|(?:公安|税务|铁路|教育|财政|邮政|电力|供电|管理|交通|卫生)局)"
    r"|(?P<地址>(?<![不节反])省(?![人略])|(?<![上超城])市(?![场售])|县|自治[区州]|(?<![乡城])镇(?![痛静咳吐定惊心肝])"
    r"|(?<![城家回返外老])乡|(?<![农乡])村|街道|小区(?!域)|花园|公寓|大厦|胡同|(?:[路街巷弄]|大道)(?=\d{1,5}[号弄]))"
)
_BOUNDARY_WORDS = (
    "于 在 至 到 往 入 由 经 赴 去 来 因 系 为 是 从 的 及 或 与 后 前 曾 遂 诊 转 请 送 自 住 患者 病人 建议 联系 "
    "使用 采用 应用 参考 结合 对比 复查 就读 籍贯 否认 无 有 予 行 示 带 携 阅"
)
# Matched against reversed text, from the start of the suffix.
_REVERSED_NAME_PATTERN = re.compile(
    r"(?:(?!{}|[日月年号]\d)[一-鿿a-z*×]|\d{{1,3}}(?=第|军放解)){{0,24}}".format(
        "|".join(word[::-1] for word in _BOUNDARY_WORDS.split())
    )
)
_GENERIC_NAME_PATTERN = re.compile(
    r"(?:当地|本地|外地|[上下]一?级|基层|社区|专科|综合|附近|就近|其[他它]|多[家个]|[一两数]家|正规|定点|私[人立]|个体|三甲"
    r"|[一二三]级|甲等|人民|中心|中医|肿瘤|精神病?|传染病?|结核病?|妇幼|儿童|口腔|化工|保险"
    r"|康复|门诊|急诊|住院|[中西]药?|零售|[我本该东西南北贵外某原此各大小省市县区乡镇村级中工上内"
    r"离开出回返])*+"
)
_REGION_NAMES = (
    "北京|上海|天津|重庆|河北|山西|辽宁|吉林|黑龙江|江苏|浙江|安徽|福建|江西|山东|河南|湖北|湖南|广东|海南|四川|贵州|云南|"
    "陕西|甘肃|青海|台湾|内蒙古?|广西|西藏|宁夏|新疆|香港|澳门|广州|深圳|杭州|南京|武汉|成都|西安|长沙|郑州|济南|青岛|沈阳|"
    "大连|哈尔滨|长春|石家庄|太原|合肥|福州|厦门|南昌|南宁|昆明|贵阳|兰州|苏州|宁波|无锡|乌鲁木齐"
)
_ADDRESS_CONTINUATION_PATTERN = re.compile(
    r"(?:(?:(?![于在至到的行]|医院|患者)[一-鿿]){0,6}?(?:[省市县乡村街巷]|镇(?![痛静])|[区路](?![域径])|大道|花园|公寓|大厦|社区)"
    r"|[a-z\d一二三四五六七八九十-]{1,6}(?:号[楼院]?|[弄栋幢座楼层室组队]|单元)){0,12}"
)
_FIELD_VALUE = r"[^\n,。; ]{2,60}"
_CUED_LOCATION_PATTERN = re.compile(
    rf"(?:[住地]址|籍贯|出生地|户[籍口](?:所在)?地?|居住地)(?: ?: ?|[为是]|(?<=[住地]址) +)(?!不详|同上)"
    rf"(?P<地址>{_FIELD_VALUE})"
    rf"|(?:[家常暂租]住(?!院)|老家[在是]|"
    rf"(?<![一-鿿])住在|现住(?![院我])|现居住?|居住[于在]|(?:出生|久居|定居|(?:(?<![一-鿿])|(?<=患者))生长?)于)"
    r"(?:并..于)?+[于在]?"
    rf"(?![于在住]|原籍|[当本外]地|本[市省县]|农村|城[市镇]|[疫牧山]区|家中|\d|养老)(?P<地址_>{_FIELD_VALUE})"
    rf"|(?:(?:工作)?(?<![\d万际])单位 ?: ?|工作单位[为是]|[就供任]职于|就读于|工作于)(?!无|不详|[a-z]{{1,4}}\W)"
    rf"(?P<单位>{_FIELD_VALUE})"
    r"|(?<![一-鿿])(?:患者)?(?:退休前)?[系为是](?![当本外]地|退休|普通|一[名线])"
    r"(?P<单位__>(?:(?!退休|医院)[一-鿿]){2,12}?)(?=(?:退休)?[员职]工)"
    r"|[在于](?![当本外]地|家|[我本外]院|单位|夜|白天|正常|继续|坚持|此|田|室|户|高)"
    r"(?P<单位_>(?:(?![在于后前时能])[一-鿿]){2,16}?)(?=(?<![在于]..)工作(?![时中后])|上班(?![时途]))"
    rf"|来自(?P<地址__>(?:{_REGION_NAMES})(?:(?![的因于])[一-鿿]){{1,12}})"
    rf"|(?P<region>(?:{_REGION_NAMES})(?!瑞[滨宾]|新碱|地辛|碱|西汀|胺|花碱|出血热|株|白药|标准|分[型期类]|共识))"
    r"|(?P<医院>协和|华西|湘雅|同济|瑞金|阜外|积水潭|仁济|齐鲁(?!制药)|浙[一二](?!期)|爱尔眼科|(?<!\d)301(?=医院))"
)


def find_locations(text: str) -> Iterator[LabeledSpan]:
    """Yield the span of each location in normalized `text`, except generic ones (我院, 当地医院). Spans may overlap."""
    reversed_text = text[::-1]
    locations = []
    for suffix_match in _SUFFIX_PATTERN.finditer(text):
        start = len(text) - _get_match_end(_REVERSED_NAME_PATTERN, reversed_text, len(text) - suffix_match.start())
        if not _GENERIC_NAME_PATTERN.fullmatch(text, start, suffix_match.start()):
            locations.append((start, suffix_match.end(), suffix_match.lastgroup))
    for match in _CUED_LOCATION_PATTERN.finditer(text):
        locations.append((*match.span(match.lastgroup or 0), match.lastgroup))
    for start, end, group_name in locations:
        if group_name in ("地址", "region"):
            yield LabeledSpan(start, _get_match_end(_ADDRESS_CONTINUATION_PATTERN, text, end), "地址")
        else:
            yield LabeledSpan(start, end, (group_name or "").rstrip("_"))


def is_generic_location(name: str) -> bool:
    """Return whether `name` denotes a kind of location and no particular one, such as 当地医院."""
    return _GENERIC_NAME_PATTERN.fullmatch(_SUFFIX_PATTERN.sub("", name)) is not None


def _get_match_end(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    return match.end() if match else offset
