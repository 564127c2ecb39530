from yibi_training.data.documents import Document
from yibi_training.data.splits import split_train_dev


def test_split_train_dev_assigns_duplicate_texts_to_one_split():
    documents = [Document(str(index), f"第{index % 20}份") for index in range(60)]
    train_documents, dev_documents = split_train_dev(documents, seed=0)
    assert (len(train_documents), len(dev_documents)) == (54, 6)
    assert not {document.text for document in train_documents} & {document.text for document in dev_documents}
